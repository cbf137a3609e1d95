package windrowbeam

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	isolatedVariable = "WINDROW_TEST_ISOLATED"
	noLoopback       = 77 // an exit code
)

// isolate runs the tests again in a network namespace, which has only a loopback interface, and exits with their code.
// It returns nil in that second process, and an error in the first if the system gives no namespace.
func isolate() error {
	if os.Getenv(isolatedVariable) != "" {
		if raiseLoopback() != nil {
			os.Exit(noLoopback)
		}
		return nil
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return fmt.Errorf("no network namespace: %w", err)
	}
	if cmd.ProcessState.ExitCode() != noLoopback {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return errors.New("no loopback interface in a network namespace")
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
