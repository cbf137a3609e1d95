//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// command returns a child that dies with ctx, or with this process however that ends.
func command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1") // idle pool threads spin
	cmd.Stderr = os.Stderr
	return cmd
}

// firstCore returns the CPUs that this thread may use, and the first of them.
func firstCore() (allowed unix.CPUSet, cpu int, err error) {
	err = unix.SchedGetaffinity(0, &allowed)
	for err == nil && !allowed.IsSet(cpu) {
		cpu++
	}
	return allowed, cpu, err
}

// onOneCore returns the words that pin a command to a CPU which this process may use.
func onOneCore() ([]string, error) {
	_, cpu, err := firstCore()
	return []string{"taskset", "--cpu-list", strconv.Itoa(cpu)}, err
}

// pinThisThread keeps the calling goroutine on the CPU of onOneCore.
func pinThisThread() (unpin func(), err error) {
	allowed, cpu, err := firstCore()
	if err != nil {
		return nil, err
	}
	return pinTo(cpu, allowed)
}

// pinToOtherCore keeps the calling goroutine on the last CPU that it may use, and so off that of onOneCore.
func pinToOtherCore() (unpin func(), err error) {
	allowed, cpu, err := firstCore()
	if err != nil || allowed.Count() < 2 {
		return nil, cmp.Or(err, errors.New("needs two CPUs"))
	}
	for others := allowed.Count() - 1; others > 0; {
		if cpu++; allowed.IsSet(cpu) {
			others--
		}
	}
	return pinTo(cpu, allowed)
}

func pinTo(cpu int, allowed unix.CPUSet) (unpin func(), err error) {
	var one unix.CPUSet
	one.Set(cpu)
	runtime.LockOSThread()
	return func() {
		if unix.SchedSetaffinity(0, &allowed) == nil { // else no other goroutine may inherit the pinned thread
			runtime.UnlockOSThread()
		}
	}, unix.SchedSetaffinity(0, &one)
}

// resident is a process's memory in MB.
type resident struct{ now, peak float64 }

func readResident(pid int) (resident, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return resident{}, err
	}
	return parseResident(status)
}

func parseResident(status []byte) (resident, error) {
	var now, peak float64
	if _, err := fmt.Sscanf(procField(status, "VmRSS")+" "+procField(status, "VmHWM"), "%f kB %f kB", &now, &peak); err != nil {
		return resident{}, fmt.Errorf("the process's status gives no resident memory: %w", err)
	}
	const megabytes = 1024 / 1e6 // the kernel's kB are KiB
	return resident{now * megabytes, peak * megabytes}, nil
}

// procField returns the value of the first "name: value" line with this name, or "".
func procField(text []byte, name string) string {
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
