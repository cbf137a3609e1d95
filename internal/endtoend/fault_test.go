//go:build unix

package endtoend

import (
	"bufio"
	"bytes"
	"cmp"
	"flag"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/internal/realkafka"
	"github.com/windrowml/windrow/internal/testenv"
)

var (
	faultSeed    = flag.Uint64("fault-seed", 1, "seed of the fault test's records, and of the order and the victims of its faults")
	faultRecords = flag.Int64("fault-records", 0, "the fault test repeats its round of faults until it has sent this many records")
	faultRate    = flag.Int("fault-rate", 1000, "records a second in the fault test")
	faultDir     = flag.String("fault-dir", "", "empty folder in which the fault test leaves its jobs and logs")
)

const (
	faultSession = 4 * time.Second
	faultBrokers = 3
	proxied      = "PROXIED"
)

// storm is three brokers, and one job for each delivery mode with three processes each. Both jobs meet every fault.
type storm struct {
	t       *testing.T
	dir     string
	random  *rand.Rand
	cluster *realkafka.Cluster
	proxy   *proxy
	admin   *kgo.Client
	fed     feeder
	fleets  []*fleet
}

type fault struct {
	name   string
	strike func(*storm)
}

// A fault strikes once records flow through every process, and returns only when they have flowed in spite of it.
var faults = []fault{
	{"a process is killed", func(s *storm) { s.replace(func(string) {}) }},
	{"a state directory is deleted", (*storm).deleteState},
	{"a process is paused past its session", (*storm).pause},
	{"a process is added, and another stopped", (*storm).add},
	{"a broker is killed", (*storm).killBroker},
	{"connections are cut", (*storm).cut},
}

func TestFaultsOnApacheKafka(t *testing.T) {
	s := newStorm(t)
	stop, fed, producer := make(chan struct{}), make(chan error, 1), s.client()
	go func() { fed <- s.fed.run(t.Context(), stop, producer, filepath.Join(s.dir, "payments.jsonl")) }()

	struck := 0
	for began := time.Now(); struck == 0 || s.fed.sent.Load() < *faultRecords; {
		for _, i := range s.random.Perm(len(faults)) {
			s.each(func(f *fleet) { f.awaitFlow(f.members...) })
			s.dither()
			t.Logf("at %.0f s, after %d records: %s", time.Since(began).Seconds(), s.fed.sent.Load(), faults[i].name)
			faults[i].strike(s)
			struck++
		}
	}
	s.each(func(f *fleet) { f.awaitFlow(f.members...) })
	close(stop)
	require.NoError(t, <-fed)

	s.each(s.finish)
	s.compareWithUndisturbedRun()
	for _, f := range s.fleets {
		t.Logf("%s, seed %d: %d records through %d faults and %d processes, %d repeated", f.name, *faultSeed, f.audit.distinct, struck, f.started, f.audit.repeats)
		if f.name == "exactly_once" {
			require.Zero(t, f.audit.repeats)
		}
	}
}

func newStorm(t *testing.T) *storm {
	testenv.Program(t, "go")
	s := &storm{t: t, dir: cmp.Or(*faultDir, t.TempDir()), random: rand.New(rand.NewPCG(*faultSeed, 0))}
	s.proxy = &proxy{t: t, open: map[*net.TCPConn]bool{}}
	s.cluster = realkafka.Start(t, realkafka.Config{
		Brokers: faultBrokers, Listeners: []realkafka.Listener{{Name: proxied, Protocol: "PLAINTEXT", Advertise: s.proxy.front}},
		Settings: []string{"auto.create.topics.enable=false"},
	})
	require.NoError(t, binary.build())
	s.admin = s.client()
	s.createTopic("payments")
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		s.createTopic(delivery)
		s.writeJob("fleet", delivery, map[string]any{"Delivery": delivery, "Brokers": s.cluster.ListenerAddr(proxied), "Session": faultSession})
		f := &fleet{t: t, name: delivery, dir: s.dir, fed: &s.fed, audit: audit{lastOf: map[string]int64{}, ofProcess: map[int]int64{}}}
		consumer := s.client(kgo.ConsumeTopics(delivery), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(500*time.Millisecond))
		var reading sync.WaitGroup
		reading.Go(func() { f.audit.run(t.Context(), consumer) })
		t.Cleanup(reading.Wait)
		for range 3 {
			f.start("")
		}
		s.fleets, s.fed.audits = append(s.fleets, f), append(s.fed.audits, &f.audit)
	}
	return s
}

// client goes round the proxy.
func (s *storm) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(strings.Split(s.cluster.Addr(), ",")...), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(200*time.Millisecond), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1), kgo.AlwaysRetryEOF())...)
	require.NoError(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

func (s *storm) createTopic(topic string) {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: faultPartitions, ReplicationFactor: faultBrokers}}
	// A broker that is slow to report is fenced for a moment, and takes no replica.
	require.Eventually(s.t, func() bool {
		resp, err := req.RequestWith(s.t.Context(), s.admin)
		return err == nil && (resp.Topics[0].ErrorCode == 0 || resp.Topics[0].ErrorCode == kerr.TopicAlreadyExists.Code)
	}, faultPatience, 50*time.Millisecond)
}

func (s *storm) writeJob(kind, name string, data any) string {
	var text bytes.Buffer
	require.NoError(s.t, template.Must(template.ParseFiles(filepath.Join("testdata", "faults.yaml.tmpl"))).ExecuteTemplate(&text, kind, data))
	path := filepath.Join(s.dir, name+".yaml")
	require.NoError(s.t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func (s *storm) each(step func(*fleet)) {
	for _, f := range s.fleets {
		step(f)
	}
}

// dither moves a fault to another moment of the cycle of checkpoints.
func (s *storm) dither() { time.Sleep(time.Duration(s.random.IntN(300)) * time.Millisecond) }

// replace kills a process of each job, and starts another on its state directory.
func (s *storm) replace(meanwhile func(stateDir string)) {
	s.each(func(f *fleet) {
		victim := f.members[s.random.IntN(len(f.members))]
		f.end(victim, syscall.SIGKILL)
		meanwhile(victim.stateDir)
		f.start(victim.stateDir)
	})
	s.each(func(f *fleet) { f.awaitFlow(f.members...) })
}

func (s *storm) deleteState() {
	s.replace(func(stateDir string) {
		entries, err := os.ReadDir(stateDir)
		require.NoError(s.t, err)
		require.NotEmpty(s.t, entries)
		require.NoError(s.t, os.RemoveAll(stateDir))
	})
}

func (s *storm) pause() {
	victim, session := s.random.IntN(3), time.After(faultSession)
	s.each(func(f *fleet) { f.signal(f.members[victim], syscall.SIGSTOP) })
	s.each(func(f *fleet) { f.awaitFlow() }) // so others have taken its partitions
	<-session
	s.each(func(f *fleet) { f.signal(f.members[victim], syscall.SIGCONT) })
}

func (s *storm) add() {
	s.each(func(f *fleet) { f.start("") })
	s.each(func(f *fleet) { f.awaitFlow(f.members...) })
	s.each(func(f *fleet) { f.end(f.members[s.random.IntN(3)], syscall.SIGTERM) })
}

func (s *storm) cut() {
	for range 3 {
		s.fleets[0].await("there are connections to cut", func() bool { return s.proxy.cut() > 0 })
		s.dither()
	}
}

// killBroker picks the leader of an input partition, once every replica is in sync.
func (s *storm) killBroker() {
	partition, victim := s.random.IntN(faultPartitions), 0
	require.Eventually(s.t, func() bool {
		resp, err := kmsg.NewPtrMetadataRequest().RequestWith(s.t.Context(), s.admin)
		return err == nil && !slices.ContainsFunc(resp.Topics, func(topic kmsg.MetadataResponseTopic) bool {
			if *topic.Topic == "payments" {
				victim = int(topic.Partitions[partition].Leader)
			}
			return slices.ContainsFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return len(p.ISR) < faultBrokers })
		})
	}, faultPatience, 100*time.Millisecond)
	s.cluster.Kill(victim)
	s.each(func(f *fleet) { f.awaitFlow() })
	s.cluster.Restart(victim)
}

// finish stops a job once all its rows are out, and reads whatever else it has written.
func (s *storm) finish(f *fleet) {
	f.await("no record is missing", func() bool { return f.audit.distinct == s.fed.sent.Load() })
	for len(f.members) > 0 {
		f.end(f.members[0], syscall.SIGTERM)
	}
	// Reaching these ends also shows that no transaction is left open.
	var ends []kmsg.ListOffsetsResponseTopicPartition
	require.Eventually(s.t, func() bool {
		ends = s.ends(f.name)
		return len(ends) == faultPartitions
	}, faultPatience, 100*time.Millisecond)
	f.await("the output is read to its end", func() bool {
		return !slices.ContainsFunc(ends, func(p kmsg.ListOffsetsResponseTopicPartition) bool { return f.audit.read[p.Partition] < p.Offset })
	})
}

// ends includes open transactions, and leaves out the partitions that cannot say.
func (s *storm) ends(topic string) (ends []kmsg.ListOffsetsResponseTopicPartition) {
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	for p := range int32(faultPartitions) {
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	if resp, err := req.RequestWith(s.t.Context(), s.admin); err == nil {
		for _, t := range resp.Topics {
			ends = append(ends, t.Partitions...)
		}
	}
	return slices.DeleteFunc(ends, func(p kmsg.ListOffsetsResponseTopicPartition) bool { return p.ErrorCode != 0 })
}

// compareWithUndisturbedRun requires, byte for byte, what one process makes of the same records in a file.
func (s *storm) compareWithUndisturbedRun() {
	require.NoError(s.t, runQuietly(exec.CommandContext(s.t.Context(), binary.path, "run", s.writeJob("undisturbed", "undisturbed", nil))))
	file, err := os.Open(filepath.Join(s.dir, "undisturbed.jsonl"))
	require.NoError(s.t, err)
	defer file.Close()
	var id, withHistory int64
	for rows := bufio.NewScanner(file); rows.Scan(); id++ {
		for _, f := range s.fleets {
			if f.audit.hashes[id] != xxh3.Hash(rows.Bytes()) {
				s.t.Fatalf("%s gave other values than %s", f.name, rows.Bytes())
			}
		}
		if !bytes.Contains(rows.Bytes(), []byte(`"last":null`)) {
			withHistory++
		}
	}
	require.Equal(s.t, s.fed.sent.Load(), id)
	require.Positive(s.t, withHistory, "rows whose values depend on state")
}
