package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// process is what a client id says about the Windrow process behind it.
type process struct {
	host string
	pid  int
	run  string // tells apart two runs with one pid, as in a restarted container
}

var clientIDForm = regexp.MustCompile(`^windrow-(.+)-([1-9]\d{0,8})-([A-Z2-7]{8})$`)

var thisProcess = sync.OnceValue(func() process {
	host, _ := os.Hostname() // with no name, no member is recognised
	return process{host: host, pid: os.Getpid(), run: rand.Text()[:8]}
})

func (p process) clientID() string { return fmt.Sprintf("windrow-%s-%d-%s", p.host, p.pid, p.run) }

// outlived reports whether clientID is that of a process on p's host which has ended.
func (p process) outlived(clientID string) bool {
	parts := clientIDForm.FindStringSubmatch(clientID)
	if parts == nil || parts[1] != p.host {
		return false
	}
	pid, _ := strconv.Atoi(parts[2]) // the pattern admits only what fits
	if pid == p.pid {
		return parts[3] != p.run
	}
	other, err := os.FindProcess(pid)
	if err != nil {
		return runtime.GOOS == "windows" && !errors.Is(err, os.ErrPermission)
	}
	defer func() { _ = other.Release() }()
	return errors.Is(other.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// evictPredecessors removes from the group the members that were killed on this host, which would otherwise keep
// their partitions until their sessions ran out. It returns how many there were. Evicting a live member by mistake
// loses nothing: its commits are fenced, and it joins again.
func (a admin) evictPredecessors(ctx context.Context, group string) (int, error) {
	describe := kmsg.NewPtrDescribeGroupsRequest()
	describe.Groups = []string{group}
	described, err := describe.RequestWith(ctx, a)
	if err != nil {
		return 0, err
	}
	evicted := 0
	for _, g := range described.Groups {
		for _, member := range g.Members {
			if !thisProcess().outlived(member.ClientID) {
				continue
			}
			leave := kmsg.NewPtrLeaveGroupRequest()
			leave.Group, leave.MemberID = group, member.MemberID
			leave.Members = []kmsg.LeaveGroupRequestMember{{MemberID: member.MemberID}}
			left, err := leave.RequestWith(ctx, a)
			if err == nil {
				err = kerr.ErrorForCode(left.ErrorCode)
			}
			if err != nil {
				return evicted, err
			}
			evicted++
		}
	}
	return evicted, nil
}
