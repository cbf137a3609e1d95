package page

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/testenv"
)

// browser skips the test unless there is one, and returns a function that runs a check of scripts/check_page.py.
func browser(t *testing.T) func(token, check string, args ...string) {
	testenv.Program(t, "chromium")
	python := testenv.Python(t, "playwright")
	t.Parallel()
	return func(token, check string, args ...string) {
		cmd := exec.CommandContext(t.Context(), python, append([]string{"-B", "scripts/check_page.py", check}, args...)...)
		cmd.Env = append(os.Environ(), "WINDROW_TOKEN="+token)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}

func show(t *testing.T, token string, past *history) string {
	server := listen(t, token)
	route(server, past)
	return server.URL()
}

func TestHostileTextStaysTextInChromium(t *testing.T) {
	const token = "secret&<é>"
	check := browser(t)
	past, refused := runHostileJob(t)
	check(token, "hostile", show(t, token, past), strconv.Itoa(refused))
}

func TestRefreshesAndALostConnectionInChromium(t *testing.T) {
	check, server := browser(t), listen(t, "")
	ctx, stop := context.WithCancel(t.Context())
	second := 20
	wait := Mount(ctx, server, func() observe.Snapshot {
		second++
		return learningJob(second)
	})
	defer wait()
	defer stop()
	check("", "live", server.URL())
}

func TestGraphsStayLegibleInChromium(t *testing.T) {
	check := browser(t)
	random := rand.New(rand.NewPCG(1, 2))
	// One origin spares the browser a process for each job, and shows that the page works under a proxy's path.
	front := listen(t, "")
	route(front, newHistory(observe.NewRecorder().Snapshot()))
	args := []string{front.URL()}
	for _, job := range testenv.Thinned([]func(int) observe.Snapshot{
		shapedJob("pair", 2, func(int) []int { return []int{0} }),
		shapedJob("chain", 40, func(node int) []int { return []int{node - 1} }),
		shapedJob("fan", 40, func(int) []int { return []int{0} }),
		shapedJob("tangle", 40, func(node int) []int {
			if node < 4 {
				return nil
			}
			return random.Perm(node)[:1+node%3/2]
		}),
	}) {
		name := job(0).Job
		behind, err := url.Parse(show(t, "", replay(1, job)))
		require.NoError(t, err)
		proxy := httputil.NewSingleHostReverseProxy(behind)
		proxy.ErrorLog = log.New(io.Discard, "", 0) // the browser leaves a page with its request under way
		front.HandleOpen("GET /"+name+"/", http.StripPrefix("/"+name, proxy))
		args = append(args, name)
	}
	check("", "graphs", args...)
}

// shapedJob is named after its shape and its numbers of nodes and edges, for the browser to compare.
func shapedJob(shape string, nodes int, inputs func(node int) []int) func(second int) observe.Snapshot {
	name := func(node int) string { return fmt.Sprint("step_", node) }
	job := observe.Snapshot{Started: epoch, Phase: observe.Running, Nodes: []observe.Node{{Name: name(0), Kind: "kafka_source", Role: "source"}}}
	var edges []observe.Edge
	for node := 1; node < nodes; node++ {
		job.Nodes = append(job.Nodes, observe.Node{Name: name(node), Kind: "derive", Role: "operator"})
		for i, from := range inputs(node) {
			edges = append(edges, observe.Edge{From: name(from), To: name(node), Output: []string{"", "large"}[i]})
		}
	}
	job.Job = fmt.Sprintf("%s-%d-%d", shape, nodes, len(edges))
	return func(second int) observe.Snapshot {
		job.Time, job.Edges = at(second), nil
		for i, e := range edges {
			e.Rows = int64(second * i * i * i)
			job.Edges = append(job.Edges, e)
		}
		return job
	}
}
