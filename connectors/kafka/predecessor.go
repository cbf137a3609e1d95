package kafka

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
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
	host  string
	pid   int
	space string // the same for processes that can see each other's pids
	run   string // tells apart two runs with one pid, as in a restarted container
}

// A member that has transactions adds a last part, which tells apart the runs of jobs in one process.
var clientIDForm = regexp.MustCompile(`^windrow-(.+)-([1-9]\d{0,8})-([0-9a-f]{12})-([A-Z2-7]{8})(?:-[A-Z2-7]{8})?$`)

var thisProcess = sync.OnceValue(func() process {
	host, _ := os.Hostname() // with no name, no member is recognised
	return process{host: host, pid: os.Getpid(), space: pidSpace(), run: rand.Text()[:8]}
})

// pidSpace names the set of pids that this process belongs to. A host name does not: containers on the host's network
// share one, and so do cloned machines. Linux numbers a new namespace like an old one only once that has ended.
func pidSpace() string {
	var name string
	if runtime.GOOS == "linux" {
		boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
		namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
		if name = string(boot) + namespace; bootErr != nil || namespaceErr != nil {
			name = rand.Text() // like no other
		}
	}
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:6])
}

func (p process) clientID() string {
	return fmt.Sprintf("windrow-%s-%d-%s-%s", p.host, p.pid, p.space, p.run)
}

// outlived reports whether clientID is that of a process which p could see, and which has ended.
func (p process) outlived(clientID string) bool {
	parts := clientIDForm.FindStringSubmatch(clientID)
	if parts == nil || parts[1] != p.host || parts[3] != p.space {
		return false
	}
	pid, _ := strconv.Atoi(parts[2]) // the pattern admits only what fits
	if pid == p.pid {
		return parts[4] != p.run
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
	members, err := a.members(ctx, group)
	if err != nil {
		return 0, err
	}
	evicted := 0
	for _, member := range members {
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
		// The member's own error says that it has gone already, perhaps at the hands of another restart.
		if len(left.Members) == 0 || left.Members[0].ErrorCode == 0 {
			evicted++
		}
	}
	return evicted, nil
}

func (a admin) members(ctx context.Context, group string) (members []kmsg.DescribeGroupsResponseGroupMember, err error) {
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups = []string{group}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return nil, err
	}
	for _, g := range resp.Groups {
		if err := kerr.ErrorForCode(g.ErrorCode); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return nil, err
		}
		members = append(members, g.Members...)
	}
	return members, nil
}
