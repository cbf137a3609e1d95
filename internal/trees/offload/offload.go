// Package offload lets the tree trainer use a builder on a device, of which it knows nothing else.
//
// All builders grow the same trees and keep nothing from one tree to the next, so a fit may change
// its builder between any two. That is how it chooses, by timing its own trees on both, and how it
// falls back, by growing again on the CPU the tree that a device failed at.
package offload

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/team"
)

// Work is what a builder is made for. The team is at the builder's service during its calls.
type Work struct {
	Team   *team.Team
	Matrix *bins.Matrix
	Rules  *grow.Rules
	Shape  grow.Shape
}

// Builder is a builder on a device. If AddLeaves fails, it has changed no margin.
type Builder interface {
	grow.Builder
	Name() string
	Close() error
}

// Opener makes a builder. Several fits may call it at once.
type Opener func(Work) (Builder, error)

// ErrUnsuited is wrapped by an [Opener]'s error if the device is sound, but not made for such rows.
var ErrUnsuited = errors.New("these rows need the CPU")

// Failure is the error of a fit whose [Required] device did not work. It lets a caller that gets
// over a failed fit tell one that no other rows would mend.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// Device says where trees are grown. The zero Device is the CPU.
type Device struct {
	open     Opener
	optional bool
	setUp    time.Duration
}

// Required grows every tree on a device, whose failure is the fit's.
func Required(open Opener) Device { return Device{open: open} }

// Optional tries a device in a fit that is long enough to repay about setUp for opening it, and
// stays there while that is faster and works.
func Optional(open Opener, setUp time.Duration) Device { return Device{open, true, setUp} }

// trialTrees is the number of trees that a device has to beat the CPU once. The first runs cold.
const trialTrees = 3

// Switch is the builder of one fit.
type Switch struct {
	Device
	work    Work
	cpu     grow.Builder
	device  Builder
	current grow.Builder
	// fault is the device's error in the tree being grown.
	fault error

	cpuTime, bestDeviceTime time.Duration
	cpuTrees, deviceTrees   int

	// Used names the builder of the latest tree.
	Used     string
	Warnings []string
}

const cpuName = "cpu"

// NewSwitch opens nothing yet. The caller must close it.
func NewSwitch(d Device, work Work, cpu grow.Builder) *Switch {
	return &Switch{Device: d, work: work, cpu: cpu, current: cpu, Used: cpuName}
}

// Tree calls a function that grows one tree with the switch, from Begin to AddLeaves, and may call
// it again. left is the most trees that the fit still has to grow, this one included.
func (s *Switch) Tree(left int, growTree func() error) error {
	if err := s.openIfDue(left); err != nil {
		return err
	}
	start := time.Now()
	err := growTree()
	switch took := time.Since(start); {
	case s.device == nil:
		s.Used, s.cpuTime, s.cpuTrees = cpuName, s.cpuTime+took, s.cpuTrees+1
	case s.fault != nil && s.optional:
		s.warn(s.fault)
		_ = s.leaveDevice() // a lost device fails this too, for the same cause
		return s.Tree(left, growTree)
	case s.fault != nil:
		return Failure{s.fault}
	default:
		s.Used = s.device.Name()
		return cmp.Or(err, s.judge(took))
	}
	return err
}

func (s *Switch) meanCPUTime() time.Duration { return s.cpuTime / time.Duration(max(s.cpuTrees, 1)) }

// openIfDue asks for time already spent as well as time to come, as early stopping may cut that short.
func (s *Switch) openIfDue(left int) error {
	if s.open == nil || len(s.work.Matrix.Features) == 0 {
		return nil
	}
	ahead := s.meanCPUTime().Seconds() * float64(left)
	if s.optional && (s.cpuTime <= s.setUp/4 || ahead <= 2*s.setUp.Seconds()) {
		return nil
	}
	device, err := s.open(s.work)
	switch s.open = nil; {
	case err == nil:
		s.device, s.current = device, device
	case !s.optional:
		return Failure{err}
	case !errors.Is(err, ErrUnsuited):
		s.warn(err)
	}
	return nil
}

// judge leaves an optional device that has lost its trial.
func (s *Switch) judge(took time.Duration) error {
	if s.deviceTrees++; s.deviceTrees == 1 || took < s.bestDeviceTime {
		s.bestDeviceTime = took
	}
	if s.optional && s.deviceTrees == trialTrees && s.bestDeviceTime >= s.meanCPUTime() {
		return s.Close()
	}
	return nil
}

func (s *Switch) warn(cause error) {
	s.Warnings = append(s.Warnings, fmt.Sprintf("the GPU failed, so the CPU grew the trees, to the same model: %v", cause))
}

func (s *Switch) leaveDevice() error {
	device := s.device
	if s.device, s.current, s.fault = nil, s.cpu, nil; device == nil {
		return nil
	}
	return device.Close()
}

// Close frees the device, if there still is one.
func (s *Switch) Close() error {
	err := s.leaveDevice()
	if err == nil {
		return nil
	}
	if !s.optional {
		return Failure{err}
	}
	s.Warnings = append(s.Warnings, fmt.Sprintf("the GPU failed after its last tree: %v", err))
	return nil
}

func (s *Switch) noting(err error) error {
	s.fault = cmp.Or(s.fault, err)
	return err
}

// Begin implements [grow.Builder].
func (s *Switch) Begin(pairs []loss.Pair, scale grow.Scale, sample grow.Sample) (grow.Sum, error) {
	sum, err := s.current.Begin(pairs, scale, sample)
	return sum, s.noting(err)
}

// Search implements [grow.Builder].
func (s *Switch) Search(nodes []grow.Node, which []int) error {
	return s.noting(s.current.Search(nodes, which))
}

// Divide implements [grow.Builder].
func (s *Switch) Divide(nodes []grow.Node, which []int) error {
	return s.noting(s.current.Divide(nodes, which))
}

// AddLeaves implements [grow.Builder].
func (s *Switch) AddLeaves(nodes []grow.Node, dst grow.Margins) error {
	return s.noting(s.current.AddLeaves(nodes, dst))
}
