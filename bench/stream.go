//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

var (
	streamNames = pflag.StringSlice("streams", []string{"occupancy", "bike_hourly", "magic", "adult", "abrupt", "gradual", million},
		"stream: the `NAMES` to run; also letter, sea, hyperplane, friedman, and a generated one as NAME:SEED")
	reusePeers = pflag.Bool("reuse-peers", false, "stream: take the peers' results from the last run, where it has them")
)

const (
	// million is run for speed alone, of which River's is taken on the first riverPrefix rows.
	million, riverPrefix = "million", 300_000
	// namedPrefix rows give the speed of the forest that splits names as names, which then runs as Python.
	namedPrefix = 5_000
	targetDelay = 500
)

// replayed is what peer/stream.py prints. Losses are by delay, and Seconds are of CPU time.
type replayed struct {
	Losses  map[int]float64
	Rows    float64
	Seconds float64
}

func (r replayed) speed() float64 { return r.Rows / r.Seconds }

func measureStream(ctx context.Context, b *bench) (*table, error) {
	if err := os.MkdirAll(b.built("stream"), 0o777); err != nil {
		return nil, err
	}
	t := newTable("Learning on the stream: log loss, or RMSE for amounts", "stream", "delay", "Windrow", "River forest", "River tree", "River linear",
		"last label", "frozen", "XGBoost, all rows", "XGBoost, last 4,000", "beats River", "within 2% of XGBoost",
		"Windrow, rows/s", "forest, rows/s", "ratio (to the forest given names)", "5×, or 50× on a million")
	losses := 0
	for _, name := range *streamNames {
		log.Printf("stream: %s", name)
		s := stream{b, name, b.built("stream/" + name + ".csv")}
		if err := command(ctx, b.python, b.source("peer/stream_data.py"), name, filepath.Dir(b.data.path), s.path).Run(); err != nil {
			return nil, fmt.Errorf("writing %s: %w", name, err)
		}
		lost, err := s.compare(ctx, t)
		if os.Remove(s.path); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if lost {
			losses++
		}
	}
	summary := make([]string, len(t.rows[0]))
	summary[0], summary[10] = "all but at most one", t.judge(losses <= 1)
	t.add(summary...)
	return t, nil
}

type stream struct {
	*bench
	name, path string
}

// compare adds a stream's rows to the table, and reports whether River did better.
func (s stream) compare(ctx context.Context, t *table) (lost bool, err error) {
	methods, prefix, delays, ratio := []string{"forest", "tree", "linear", "last", "frozen", "xgboost-all", "xgboost-recent"}, 0, []int{targetDelay, 1}, 5.0
	forSpeed := strings.HasPrefix(s.name, million)
	if forSpeed {
		methods, prefix, delays, ratio = methods[:1], riverPrefix, delays[:1], 50
	}
	peers := make([]replayed, len(methods))
	for i, method := range methods {
		if peers[i], err = s.peer(ctx, method, prefix); err != nil {
			return false, err
		}
	}
	named, err := s.peer(ctx, "forest-named", namedPrefix)
	if err != nil {
		return false, err
	}
	for _, delay := range delays {
		ours, err := s.backtest(ctx, delay)
		if err != nil {
			return false, err
		}
		loss := ours.Losses[delay]
		row := append([]string{s.name, fmt.Sprint(delay), fmt.Sprintf("%#.4g", loss)}, make([]string, 13)...)
		if !forSpeed {
			theirs := make([]float64, len(peers))
			for i, peer := range peers {
				theirs[i], row[3+i] = peer.Losses[delay], fmt.Sprintf("%#.4g", peer.Losses[delay])
			}
			beats, behind := loss < slices.Min(theirs[:3]), loss/slices.Min(theirs[5:])-1
			if row[10], row[11] = map[bool]string{true: "yes", false: "no"}[beats], fmt.Sprintf("%+.1f%%", 100*behind); delay == targetDelay {
				lost, row[11] = !beats, row[11]+" "+t.judge(behind <= 0.02)
			}
		}
		if delay == targetDelay {
			row[12], row[13], row[15] = count(ours.speed()), count(peers[0].speed()), t.judge(ours.speed() >= ratio*peers[0].speed())
			if row[14] = fmt.Sprintf("%.1f×", ours.speed()/peers[0].speed()); named.Seconds > 0 {
				row[14] += fmt.Sprintf(" (%.0f×)", ours.speed()/named.speed())
			}
		}
		t.add(row...)
	}
	return lost, nil
}

// peer runs a method of peer/stream.py on the first rows, or with 0 on all.
func (s stream) peer(ctx context.Context, method string, rows int) (r replayed, err error) {
	kept := s.built("stream/" + s.name + "." + method)
	if text, err := os.ReadFile(kept); *reusePeers && err == nil {
		return r, json.Unmarshal(text, &r)
	}
	if err := s.askPeer(ctx, &r, "stream.py", "run", s.path, method, strconv.Itoa(rows)); err != nil {
		return r, err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return r, err
	}
	return r, os.WriteFile(kept, text, 0o666)
}

// backtest times the whole command on one core, reading and writing included, and has the peer's script score it.
func (s stream) backtest(ctx context.Context, delay int) (r replayed, err error) {
	text, err := os.ReadFile(s.path)
	if err != nil {
		return r, err
	}
	header, _, _ := strings.Cut(string(text), "\n")
	predictions, seconds := s.built("stream/predictions.jsonl"), math.Inf(1)
	defer os.Remove(predictions)
	for range s.cpuRounds {
		cmd := command(ctx, s.built("windrow"), "backtest", s.path, "--label", header[strings.LastIndex(header, ",")+1:],
			"--delay", strconv.Itoa(delay), "--predictions", predictions, "--log-level", "warn")
		if cmd.Env = append(cmd.Env, "GOMAXPROCS=1"); cmd.Run() != nil {
			return r, fmt.Errorf("windrow backtest failed: %v", cmd.ProcessState)
		}
		if seconds = min(seconds, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()); delay != targetDelay {
			break
		}
	}
	err = s.askPeer(ctx, &r, "stream.py", "score", s.path, predictions, strconv.Itoa(delay))
	r.Seconds = seconds
	return r, err
}
