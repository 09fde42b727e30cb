package main

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/bench/internal/stdlib"
)

// A task is a question, with the calls that a newcomer who makes no mistake needs for
// it. The last call gives the answer, and those before it are help.
type task struct {
	question     string
	cobra, agcli []string
	// answer is worked out from the rows, without either tool.
	answer []string
}

// Cobra's root help names no flags or fields, so a list needs its own help too.
const (
	rootHelp     = "stdlib --help"
	packagesHelp = "stdlib packages --help"
	filesHelp    = "stdlib files --help"
)

func tasksFor(library *stdlib.Library) []task {
	paths := func(keep func(stdlib.Package) bool) (paths []string) {
		for _, p := range library.Packages {
			if keep(p) {
				paths = append(paths, p.Path)
			}
		}
		return paths
	}
	count := func(keep func(stdlib.Package) bool) []string { return []string{strconv.Itoa(len(paths(keep)))} }
	csv := slices.IndexFunc(library.Packages, func(p stdlib.Package) bool { return p.Path == "encoding/csv" })

	return []task{{
		question: "How many packages are internal?",
		cobra:    []string{rootHelp, packagesHelp, `stdlib packages -L 1000 --json internal | jq 'map(select(.internal))|length'`},
		agcli:    []string{rootHelp, `stdlib packages --where internal=true --count`},
		answer:   count(func(p stdlib.Package) bool { return p.Internal }),
	}, {
		question: "Which five packages have the most lines, and how many has each?",
		cobra:    []string{rootHelp, packagesHelp, `stdlib packages -L 1000 --json path,lines | jq -r 'sort_by(-.lines)[:5][]|"\(.path) \(.lines)"'`},
		agcli:    []string{rootHelp, `stdlib packages --sort lines:desc --limit 5 --select path,lines`},
		answer:   longestPackages(library.Packages, 5),
	}, {
		question: "Which three areas have the most packages, and how many has each?",
		cobra:    []string{rootHelp, packagesHelp, `stdlib packages -L 1000 --json area | jq -r '.[].area' | sort | uniq -c | sort -rn | head -3`},
		agcli:    []string{rootHelp, `stdlib packages --count-by area --limit 3`},
		answer:   largestAreas(library.Packages, 3),
	}, {
		question: "Which packages import net/http directly?",
		cobra:    []string{rootHelp, packagesHelp, `stdlib packages -L 1000 --json path,imports | jq -r '.[]|select(.imports|index("net/http")).path'`},
		agcli:    []string{rootHelp, `stdlib packages --where imports=net/http --select path`},
		answer:   paths(func(p stdlib.Package) bool { return slices.Contains(p.Imports, "net/http") }),
	}, {
		question: "What does encoding/csv import?",
		cobra:    []string{rootHelp, `stdlib package encoding/csv`},
		agcli:    []string{rootHelp, `stdlib package encoding/csv`},
		answer:   library.Packages[csv].Imports,
	}, {
		question: "Which file of net/http that is no test has the most lines, and how many?",
		cobra:    []string{rootHelp, filesHelp, `stdlib files net/http -L 1000 --json name,test,lines | jq -c 'map(select(.test|not))|max_by(.lines)'`},
		agcli:    []string{rootHelp, `stdlib files net/http --where test=false --sort lines:desc --limit 1`},
		answer:   longestSource(library.Files["net/http"]),
	}, {
		question: `Which packages have "compress" in their synopsis, in any letter case?`,
		cobra:    []string{rootHelp, packagesHelp, `stdlib packages -L 1000 --json path,synopsis | jq -r '.[]|select(.synopsis|test("compress";"i")).path'`},
		agcli:    []string{rootHelp, `stdlib packages --where synopsis~compress --select path`},
		answer:   paths(func(p stdlib.Package) bool { return strings.Contains(strings.ToLower(p.Synopsis), "compress") }),
	}, {
		question: "How many packages in the area crypto have over 200 lines and no test files?",
		cobra: []string{rootHelp, packagesHelp,
			`stdlib packages --area crypto -L 1000 --json lines,test_files | jq 'map(select(.lines>200 and .test_files==0))|length'`},
		agcli:  []string{rootHelp, `stdlib packages --area crypto --where 'lines>200' --where test_files=0 --count`},
		answer: count(func(p stdlib.Package) bool { return p.Area == "crypto" && p.Lines > 200 && p.TestFiles == 0 }),
	}}
}

func longestPackages(packages []stdlib.Package, n int) (answer []string) {
	sorted := slices.SortedStableFunc(slices.Values(packages), func(a, b stdlib.Package) int { return cmp.Compare(b.Lines, a.Lines) })
	for _, p := range sorted[:n] {
		answer = append(answer, p.Path+" "+strconv.Itoa(p.Lines))
	}
	return answer
}

func largestAreas(packages []stdlib.Package, n int) (answer []string) {
	sizes := map[string]int{}
	for _, p := range packages {
		sizes[p.Area]++
	}
	areas := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, area := range areas[:n] {
		answer = append(answer, area+" "+strconv.Itoa(sizes[area]))
	}
	return answer
}

func longestSource(files []stdlib.File) []string {
	sources := slices.DeleteFunc(slices.Clone(files), func(f stdlib.File) bool { return f.Test })
	longest := slices.MaxFunc(sources, func(a, b stdlib.File) int { return cmp.Compare(a.Lines, b.Lines) })
	return []string{longest.Name + " " + strconv.Itoa(longest.Lines)}
}
