package endtoend

import (
	"bufio"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/internal/testenv"
)

const (
	magicSchema = "fLength: float64, fWidth: float64, fSize: float64, fConc: float64, fConc1: float64, fAsym: float64, " +
		"fM3Long: float64, fM3Trans: float64, fAlpha: float64, fDist: float64"
	adultSchema = "age: int32, workclass: string, fnlwgt: int64, education: string, education_num: int8, " +
		"marital_status: string, occupation: string, relationship: string, race: string, sex: string, " +
		"capital_gain: float64, capital_loss: float32, hours_per_week: int16, native_country: string"
)

func TestTopicToTopic(t *testing.T) {
	h := newHarness(t, "magic", "adult")
	for _, j := range []job{
		{Data: "magic", Topic: "magic-csv", Format: "csv", Schema: magicSchema + ", gamma: int8"},
		{Data: "adult", Topic: "adult-csv", Format: "csv", Schema: adultSchema + ", income_over_50k: int8"},
		{Data: "magic", Topic: "magic-json", Format: "json", Schema: magicSchema},
	} {
		t.Run(j.Topic, func(t *testing.T) {
			rows := h.readLines(t, j.Data+".rows.jsonl")
			if j.Format == "csv" {
				rows = csvLines(t, j.Data)[1:]
			}
			require.NoError(t, h.producer(t, j.Topic, strings.NewReader(strings.Join(keyed(rows), ""))).Run())
			require.NoError(t, h.run(t, j, true).Run())
			require.Zero(t, h.verify(t, j), "repeats in an undisturbed run")
		})
	}
	t.Run("adult-json-killed", func(t *testing.T) {
		testKills(t, h, job{Data: "adult", Topic: "adult-json", Format: "json", Schema: adultSchema})
	})
}

// csvLines returns the lines of a data set as they are.
func csvLines(t *testing.T, name string) []string {
	file, err := os.Open(testenv.Shared(t, "data", name+".csv.gz"))
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	return lines(text)
}

// testKills kills the job again and again while rows keep coming. $WINDROW_SEED picks other moments.
func testKills(t *testing.T, h *harness, j job) {
	const kills, burstRows, burstEvery = 8, 100, 10 * time.Millisecond
	seed, _ := strconv.ParseUint(os.Getenv("WINDROW_SEED"), 10, 64)
	t.Logf("WINDROW_SEED=%d", seed)
	random := rand.New(rand.NewPCG(seed, 0))

	rows := keyed(h.readLines(t, j.Data+".rows.jsonl"))
	total, perLife := len(rows), len(rows)/kills
	input, feed := io.Pipe()
	defer feed.Close()
	producer := h.producer(t, j.Topic, input)
	require.NoError(t, producer.Start())
	send := func(count int) {
		_, err := io.WriteString(feed, strings.Join(rows[:count], ""))
		require.NoError(t, err)
		rows = rows[count:]
	}
	written := h.countMessages(t, j.Topic+"-scores")

	for life := range kills {
		process, before := h.run(t, j, false), written.Load()
		require.NoError(t, process.Start())
		// Every fourth life ends while it may still be joining the group. The others first get to work.
		if send(burstRows); life%4 != 3 {
			require.Eventually(t, func() bool { return written.Load() > before }, time.Minute, time.Millisecond, "no output in life %d", life)
		}
		if life == kills/2 {
			h.awaitCommit(t, j.Topic)
		}
		for range 1 + random.IntN(perLife/burstRows-1) {
			time.Sleep(burstEvery)
			send(burstRows)
		}
		time.Sleep(time.Duration(random.Int64N(int64(burstEvery))))
		require.NoError(t, process.Process.Kill())
		require.ErrorContains(t, process.Wait(), "killed", "life %d ended by itself", life)
	}
	send(len(rows))
	require.NoError(t, feed.Close())
	require.NoError(t, producer.Wait())

	last := h.run(t, j, true)
	last.Stderr = nil
	log, err := last.CombinedOutput()
	require.NoError(t, err, "%s", log)
	t.Logf("%d rows were repeated", h.verify(t, j))

	// Had no life committed anything, the last would hide every loss.
	ended := regexp.MustCompile(`"job ended" rows=(\d+)`).FindSubmatch(log)
	require.NotNil(t, ended, "%s", log)
	read, _ := strconv.Atoi(string(ended[1]))
	require.Less(t, read, total)
}

// awaitCommit returns once a group has got past the start of some partition.
func (h *harness) awaitCommit(t *testing.T, group string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(h.brokers))
	require.NoError(t, err)
	defer client.Close()
	require.Eventually(t, func() bool {
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Group = group
		resp, err := req.RequestWith(t.Context(), client)
		return err == nil && len(resp.Topics) > 0 &&
			slices.ContainsFunc(resp.Topics[0].Partitions, func(p kmsg.OffsetFetchResponseTopicPartition) bool { return p.Offset > 0 })
	}, time.Minute, 10*time.Millisecond, "nothing is committed")
}

// countMessages follows a topic with kcat.
func (h *harness) countMessages(t *testing.T, topic string) *atomic.Int64 {
	require.NoError(t, command(t, h.kcat, "-L", "-b", h.brokers, "-t", topic).Run()) // creates it
	consumer := command(t, h.kcat, "-C", "-b", h.brokers, "-t", topic, "-u", "-q", "-f", `%o\n`, "-X", "fetch.wait.max.ms=10")
	scanner, count := bufio.NewScanner(startReading(t, consumer)), new(atomic.Int64)
	go func() {
		for scanner.Scan() {
			count.Add(1)
		}
	}()
	return count
}
