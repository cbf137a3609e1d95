package main

import (
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

// manifestValue reads what a path, such as "$.spec.replicas", names in the one Kubernetes object of a kind.
func manifestValue[T any](t *testing.T, kind, at string) (value T) {
	manifests := readText(t, testenv.Root(t, "deploy", "kubernetes", "fraud.yaml")) + "---\n" +
		readText(t, testenv.Root(t, "deploy", "kubernetes", "metrics.yaml"))
	for object := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.Contains(object, "\nkind: "+kind+"\n") {
			query, err := yaml.PathString(at)
			require.NoError(t, err)
			require.NoError(t, query.Read(strings.NewReader(object), &value), at)
			return value
		}
	}
	require.Fail(t, "there is no "+kind)
	return value
}

const exampleContainer = "$.spec.template.spec.containers[0]."

func TestTheKubernetesExampleHasRealFlagsAndRoutes(t *testing.T) {
	container := func(at string) string { return manifestValue[string](t, "StatefulSet", exampleContainer+at) }
	cmd, args, err := newRootCommand().Find(manifestValue[[]string](t, "StatefulSet", exampleContainer+"args"))
	require.NoError(t, err)
	require.NoError(t, cmd.ParseFlags(args))
	require.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()))
	assert.Equal(t, net.JoinHostPort("0.0.0.0", container("ports[0].containerPort")), cmd.Flag("listen").Value.String())

	routes := readText(t, testenv.Root(t, "api", "service.txt"))
	for _, probe := range []string{"livenessProbe", "readinessProbe"} {
		assert.Contains(t, routes, "route GET "+container(probe+".httpGet.path")+" needs no token\n")
		assert.Equal(t, container("ports[0].name"), container(probe+".httpGet.port"))
	}
	scrape := func(at string) string {
		return manifestValue[string](t, "PodMonitor", "$.spec.podMetricsEndpoints[0]."+at)
	}
	assert.Contains(t, routes, "route GET "+scrape("path")+"\n")
	assert.Equal(t, container("ports[0].name"), scrape("port"))
	assert.Equal(t, path.Base(cmd.Flag("token-file").Value.String()), scrape("authorization.credentials.key"))

	user := manifestValue[string](t, "StatefulSet", "$.spec.template.spec.securityContext.runAsUser")
	assert.Contains(t, readText(t, testenv.Root(t, "Dockerfile")), "\nUSER "+user+":")
}

// Each volume becomes a folder here, so a path that is in none is not found.
func TestTheKubernetesExamplesJobPassesLint(t *testing.T) {
	type entry struct {
		Name, Value string
		MountPath   string `yaml:"mountPath"`
	}
	dir := filepath.ToSlash(t.TempDir())
	var mounts []string
	for _, mount := range manifestValue[[]entry](t, "StatefulSet", exampleContainer+"volumeMounts") {
		require.NoError(t, os.Mkdir(path.Join(dir, mount.Name), 0o700))
		mounts = append(mounts, mount.MountPath+"/", path.Join(dir, mount.Name)+"/")
	}
	here := strings.NewReplacer(mounts...).Replace
	for _, variable := range manifestValue[[]entry](t, "StatefulSet", exampleContainer+"env") {
		t.Setenv(variable.Name, variable.Value)
	}
	job := here(manifestValue[map[string]string](t, "ConfigMap", "$.data")["job.yaml"])
	assert.Contains(t, job, "state_dir: "+dir+"/state/")
	for name, content := range map[string]string{
		"job/job.yaml": job, "secrets/kafka-password": "secret", "model/fraud.json": readText(t, testenv.Root(t, "examples", "models", "fraud.json")),
	} {
		require.NoError(t, os.WriteFile(path.Join(dir, name), []byte(content), 0o600))
	}
	root := newRootCommand()
	var said strings.Builder
	root.SetOut(&said)
	root.SetErr(&said)
	root.SetArgs([]string{"lint", here(manifestValue[string](t, "StatefulSet", exampleContainer+"args[1]"))})
	require.NoError(t, root.Execute())
	assert.Equal(t, dir+"/job/job.yaml: ok\n", said.String(), "with no warning")
}
