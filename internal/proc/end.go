package proc

import (
	"slices"
	"syscall"
	"time"
)

const (
	// stopTime is how long processes have between the end of their context and
	// SIGKILL. It leaves the handler the rest of its grace.
	stopTime = Grace - WriteTime
	// signalTime is the part of it in which a child may act on a SIGINT that was
	// passed on to it, before it gets SIGTERM.
	signalTime = stopTime / 2
	// closeTime takes the place of stopTime when the call is over, and only its answer is due.
	closeTime = time.Second
	// killTime is how long processes are waited for after SIGKILL. One that belongs
	// to another user never goes.
	killTime = 500 * time.Millisecond
)

// endTrees ends every process of the trees: with SIGTERM, and with SIGKILL after
// the patience or once hurry is closed. It reports whether it found any.
func endTrees(trees []*tree, patience time.Duration, hurry <-chan struct{}) (found bool) {
	killAt := time.Now().Add(patience)
	s := &search{trees: trees}
	members := s.among(listProcesses())
	found = len(members) > 0
	if slices.ContainsFunc(trees, actsOnSignal) {
		until(func() bool { return !slices.ContainsFunc(trees, actsOnSignal) }, min(signalTime, patience), hurry)
		members = s.among(listProcesses())
	}
	gone := func() bool {
		members = s.among(listProcesses())
		return len(members) == 0 && !slices.ContainsFunc(trees, (*tree).running)
	}
	killed := func() bool {
		kill(trees, members)
		return gone()
	}
	if len(members) == 0 && !slices.ContainsFunc(trees, (*tree).running) {
		return found
	}
	terminate(trees, members)
	if !until(gone, time.Until(killAt), hurry) {
		until(killed, killTime, nil)
	}
	return found
}

// actsOnSignal reports whether the child was sent SIGINT, and has not ended yet.
func actsOnSignal(t *tree) bool { return t.stopSignal.Load() == int32(syscall.SIGINT) && t.running() }

// terminate sends SIGTERM to each process once. Parents come first, or a shell
// would go on to its next command.
func terminate(trees []*tree, members []process) {
	children := map[int]bool{}
	groups := map[int]bool{}
	for _, t := range trees {
		if t.running() {
			t.group.terminate()
			children[t.group.leader.Pid] = true
			groups[t.group.leader.Pid] = t.group.own
		}
	}
	for _, p := range members {
		if !children[p.id] && !groups[p.group] {
			p.terminate()
		}
	}
}

func kill(trees []*tree, members []process) {
	for _, t := range trees {
		if t.running() {
			t.group.signal(syscall.SIGKILL)
		}
	}
	for _, p := range members {
		p.kill()
	}
}

// until asks done ever less often, and reports whether it was true before the
// limit had passed or hurry was closed.
func until(done func() bool, limit time.Duration, hurry <-chan struct{}) bool {
	const longestPause = 100 * time.Millisecond
	expired := time.After(limit)
	for pause := time.Millisecond; !done(); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-expired:
			return false
		case <-hurry:
			return false
		}
	}
	return true
}
