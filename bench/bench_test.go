//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	embedded "github.com/windrowml/windrow/connectors/broker"
)

func TestPercentileIsTheNearestRank(t *testing.T) {
	for _, c := range []struct{ values, percent, want int }{
		{1, 99, 1}, {3, 50, 2}, {3, 0, 1}, {100, 99, 99}, {101, 99, 100}, {20_000, 99, 19_800}, {7, 100, 7},
	} {
		var descending []int
		for v := c.values; v > 0; v-- {
			descending = append(descending, v)
		}
		assert.Equal(t, c.want, percentile(descending, c.percent), c)
		assert.Equal(t, c.values, descending[0], "the input keeps its order")
	}
}

func TestTableRemembersAMiss(t *testing.T) {
	table := newTable("Speed", "rows", "verdict")
	table.add(count(999), table.judge(true))
	assert.False(t, table.missed)
	table.add(count(999.6), table.judge(false))
	table.add(count(10_000_000), table.judge(true))
	assert.True(t, table.missed)
	assert.Equal(t, `### Speed

| rows | verdict |
| --- | --- |
| 999 | pass |
| 1,000 | **miss** |
| 10,000,000 | pass |
`, table.String())
}

func TestAuditRefusesAWrongOutput(t *testing.T) {
	check := newAudit([]float64{0.5, 3e-8}, 4)
	for _, c := range []struct{ key, value, problem string }{
		{"0", `{"id":0,"prediction":0.50000006}`, ""},
		{"3", `{"id":3,"prediction":3e-8}`, ""},
		{"0", `{"id":0,"prediction":0.5}`, "message 0 was scored twice"},
		{"2", `{"id":2,"prediction":0.50001}`, "XGBoost's is 0.5"},
		{"1", `{"id":1,"prediction":0}`, "XGBoost's is 3e-08"},
		{"2", `{"id":2,"prediction":NaN}`, "XGBoost's is 0.5"},
		{"1", `{"id":2,"prediction":0.5}`, `has the key "1"`},
		{"4", `{"id":4,"prediction":0.5}`, "never sent"},
		{"-1", `{"id":-1,"prediction":0.5}`, "never sent"},
		{"2", `{"id":2,"prediction":null}`, "not an id and a prediction"},
		{"2", `{"id":2,"prediction":0.5`, "not an id and a prediction"},
	} {
		if _, err := check.message([]byte(c.key), []byte(c.value)); c.problem == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.problem, c.value)
		}
	}
	assert.EqualError(t, check.complete(), "2 of 4 messages are missing, the first being 1")
	require.NoError(t, check.prediction(1, 3e-8))
	require.NoError(t, check.prediction(2, 0.5))
	assert.NoError(t, check.complete())
}

func FuzzAuditAgreesWithJSON(f *testing.F) {
	f.Add([]byte("1"), []byte(`{"id":1,"prediction":0.5}`))
	f.Fuzz(func(t *testing.T, key, value []byte) {
		id, err := newAudit([]float64{0.5}, 10).message(key, value)
		if err != nil || !json.Valid(value) {
			return
		}
		var want struct {
			ID         int
			Prediction float64
		}
		require.NoError(t, json.Unmarshal(value, &want))
		assert.Equal(t, want.ID, id)
		assert.InEpsilon(t, 0.5, want.Prediction, tolerance)
	})
}

func TestResidentMemoryIsInMegabytes(t *testing.T) {
	got, err := parseResident([]byte("Name:\twindrow\nVmPeak:\t 9000000 kB\nVmHWM:\t  200000 kB\nVmRSS:\t  100000 kB\n"))
	require.NoError(t, err)
	assert.InDelta(t, 102.4, got.now, 1e-9)
	assert.InDelta(t, 204.8, got.peak, 1e-9)

	_, err = parseResident([]byte("Name:\twindrow\nState:\tZ (zombie)\n"))
	assert.ErrorContains(t, err, "no resident memory")
}

func TestMemoryGrowthSeesALeakThroughSwings(t *testing.T) {
	for _, leak := range []float64{0, 18} {
		samples := make([]resident, 100)
		for i := 9; i < 100; i++ { // the warm-up stays at 0, and must not count
			samples[i].now = 100 + float64(i%2)*30 + leak*float64(i-9)/90
		}
		assert.InDelta(t, leak, memoryGrowth(samples), 1e-9)
	}
}

func TestDatasetBecomesMessages(t *testing.T) {
	read := func(text string) (*dataset, error) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		path := filepath.Join(t.TempDir(), "data.csv.gz")
		require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
		return readDataset(path)
	}
	data, err := read("a,b,label\n0.671,-2,1\n3,4.5,0\n")
	require.NoError(t, err)
	assert.Equal(t, [][]float32{{0.671, 3}, {-2, 4.5}}, data.columns)
	assert.Equal(t, `{"id":2,"a":0.671,"b":-2}`, string(data.message(2)))

	_, err = read("a,b,label\n1,2,1\n3,x,0\n")
	assert.ErrorContains(t, err, "data.csv.gz:3: column b")
	_, err = read("a,b,label\n")
	assert.ErrorContains(t, err, "has no rows")
}

func TestSectionsAreChosenByName(t *testing.T) {
	chosen, err := choose([]string{"latency", "cpu"})
	require.NoError(t, err)
	assert.True(t, slices.EqualFunc(chosen, []string{"latency", "cpu"}, func(s section, name string) bool { return s.name == name }))
	_, err = choose([]string{"cpu", "speed"})
	assert.EqualError(t, err, `no section "speed"`)
}

func TestAProducerCannotGoRoundTheThrottle(t *testing.T) {
	server, err := embedded.Start(embedded.Config{})
	require.NoError(t, err)
	defer server.Close()
	require.NoError(t, server.CreateTopic("scores", 1))
	proxy, err := startThrottle(server.Addr(), 1e9)
	require.NoError(t, err)
	defer proxy.close()
	client, err := kgo.NewClient(kgo.SeedBrokers(proxy.addr()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	require.NoError(t, err)
	defer client.Close()

	const size = 500_000
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "scores", Value: make([]byte, size)}).FirstErr())
	assert.Greater(t, proxy.carried.Load(), int64(size))
}
