// Package team shares short tasks among a fixed number of goroutines.
//
// A tree needs some twenty steps, each of which must end before the next begins, and on a small
// table a step takes less time than waking a thread. So an idle member polls for a moment before it
// sleeps. The caller works too, and never waits for a member that has not taken a task.
package team

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Team is for use by one goroutine at a time.
type Team struct {
	size     int
	current  atomic.Pointer[job]
	sleepers atomic.Int32
	woken    sync.Cond
	members  sync.WaitGroup
}

// job is one call of Run. One with no function dismisses the members.
type job struct {
	do          func(worker, task int)
	tasks       int64
	taken, done atomic.Int64
	failure     atomic.Value
}

// New starts a team of the given size, the caller included. Close it after use.
func New(size int) *Team {
	t := &Team{size: size}
	t.woken.L = new(sync.Mutex)
	for worker := 1; worker < size; worker++ {
		t.members.Go(func() { t.serve(worker) })
	}
	return t
}

// Size counts the workers.
func (t *Team) Size() int { return t.size }

// Close ends the team's goroutines.
func (t *Team) Close() {
	t.current.Store(&job{})
	t.wake()
	t.members.Wait()
}

// Run does every task and then returns. No two tasks have the same worker, a number below Size,
// at the same time. A task's panic is raised in the caller.
func (t *Team) Run(tasks int, do func(worker, task int)) {
	if t.size == 1 || tasks <= 1 {
		for task := range tasks {
			do(0, task)
		}
		return
	}
	j := &job{do: do, tasks: int64(tasks)}
	t.current.Store(j)
	t.wake()
	t.work(j, 0)
	t.await(func() bool { return j.done.Load() == j.tasks })
	if failure := j.failure.Load(); failure != nil {
		panic(failure)
	}
}

// Blocks runs one task for each block of the numbers below n. The blocks do not depend on the team.
func (t *Team) Blocks(n, size int, do func(worker, from, to int)) {
	t.Run((n+size-1)/size, func(worker, block int) { do(worker, block*size, min(n, (block+1)*size)) })
}

func (t *Team) serve(worker int) {
	var last *job
	for {
		t.await(func() bool { return t.current.Load() != last })
		if last = t.current.Load(); last.do == nil {
			return
		}
		t.work(last, worker)
	}
}

func (t *Team) work(j *job, worker int) {
	var done int64
	for task := j.taken.Add(1) - 1; task < j.tasks; task = j.taken.Add(1) - 1 {
		j.attempt(worker, int(task))
		done++
	}
	if done > 0 && j.done.Add(done) == j.tasks && worker != 0 {
		t.wake()
	}
}

func (j *job) attempt(worker, task int) {
	defer func() {
		if cause := recover(); cause != nil {
			j.failure.Store(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	j.do(worker, task)
}

func (t *Team) await(ready func() bool) {
	const rounds, polls = 100, 500 // about a tenth of a millisecond
	for range rounds {
		for range polls {
			if ready() {
				return
			}
		}
		runtime.Gosched()
	}
	t.woken.L.Lock()
	defer t.woken.L.Unlock()
	t.sleepers.Add(1)
	for !ready() {
		t.woken.Wait()
	}
	t.sleepers.Add(-1)
}

func (t *Team) wake() {
	if t.sleepers.Load() > 0 {
		t.woken.L.Lock()
		defer t.woken.L.Unlock()
		t.woken.Broadcast()
	}
}
