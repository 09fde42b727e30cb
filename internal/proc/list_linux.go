package proc

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// listProcesses returns the living processes that are no older than this one. No
// other can descend from it.
func listProcesses() (list []process) {
	self, ok := readStat(os.Getpid())
	if !ok {
		return nil
	}
	// A daemon forks and exits. If it does so during the listing, its child shows in the next.
	const maxListings = 5
	seen := map[int]bool{}
	for range maxListings {
		before := len(seen)
		for _, name := range namesIn("/proc") {
			id, err := strconv.Atoi(name)
			if err != nil || seen[id] {
				continue
			}
			seen[id] = true
			if stat, ok := readStat(id); ok && stat.started >= self.started {
				stat.marks = marksAmong(readEnviron(id))
				list = append(list, stat.process)
			}
		}
		if len(seen) == before {
			break
		}
	}
	return list
}

func namesIn(folder string) []string {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}

// procPath returns the path of a file that describes a process.
func procPath(id int, name string) string { return "/proc/" + strconv.Itoa(id) + "/" + name }

// A procStat is what /proc/<id>/stat says of a process.
type procStat struct {
	process
	// emptyEnviron says that the process has a program loaded, and no variables.
	emptyEnviron bool
}

// readStat reports false for a thread of the kernel and for a process that has ended.
func readStat(id int) (procStat, bool) {
	data, _ := os.ReadFile(procPath(id, "stat"))
	text := string(data)
	// The second field is a name in parentheses, which may hold any character.
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	field := func(number int) uint64 { // as proc(5) numbers them
		if number-3 >= len(fields) {
			return 0
		}
		n, _ := strconv.ParseUint(fields[number-3], 10, 64)
		return n
	}
	const parent, group, session, started, memory, endOfCode, environStart, environEnd = 4, 5, 6, 22, 23, 27, 50, 51
	return procStat{
		process:      process{id: id, parent: int(field(parent)), group: int(field(group)), session: int(field(session)), started: field(started)},
		emptyEnviron: field(endOfCode) != 0 && field(environStart) == field(environEnd),
	}, field(memory) != 0
}

// readEnviron returns the variables that a process was started with. While it
// loads a program it shows none, so then they are read again.
func readEnviron(id int) []string {
	for limit := time.Now().Add(time.Second); time.Now().Before(limit); time.Sleep(time.Millisecond) {
		data, err := readAtOnce(procPath(id, "environ"))
		if err != nil || len(data) > 0 {
			return strings.Split(string(data), "\x00")
		}
		if stat, ok := readStat(id); !ok || stat.emptyEnviron {
			break
		}
	}
	return nil
}

// readAtOnce reads a file with a single read. Between two reads a process could
// load a program, and its environment would then seem to end early.
func readAtOnce(path string) ([]byte, error) {
	for size := 16 << 10; ; size *= 8 {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		data := make([]byte, size)
		n, _ := f.Read(data)
		_ = f.Close()
		if n < size {
			return data[:n], nil
		}
	}
}
