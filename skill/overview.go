package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli"
)

// SKILL.md is loaded whole, so its lists are bounded, in bytes. An entry takes 16
// at least, which also keeps them well under maxLines.
const (
	maxCommandsBytes = 3000
	maxFlagsBytes    = 1000
	minEntryBytes    = 16
)

// writeMain writes SKILL.md.
func (s *skill) writeMain() {
	var p page
	p.add("---\nname: "+yamlString(s.name)+"\ndescription: "+yamlString(s.description())+"\n---", comment(generatedMark(mainFile)))
	p.add("# "+escaped(s.app.Name), sentence(s.app.Summary))
	p.add("## Commands", bullets(s.overview()), fmt.Sprintf(
		"Parameters and examples: %s or [%s](%[2]s). JSON Schemas, one command a line: [%s](%[3]s).",
		codeSpan(s.app.Name+" help <command>"), commandsFile, schemasFile))
	p.add("## Answers", s.envelope(), bullets(s.rules()), "Exit codes: "+exitCodes()+".")
	p.add("## Flags for any command", bullets(s.flags()))
	p.add(strings.TrimSpace(verbatim(s.opts.Instructions)))
	s.files[mainFile] = p.String()
}

func (s *skill) description() string {
	if own := oneLine(s.opts.Description); own != "" {
		return own
	}
	d := strings.TrimSpace(withFullStop(s.app.Summary) + " Use when a task calls for the " + oneLine(s.app.Name) + " command line")
	if utf16Length(d) >= maxDescription { // the body has the whole summary
		return string([]rune(d)[:maxDescription/2-1]) + "…"
	}
	separator := ": "
	for _, b := range s.branches {
		if utf16Length(d+b[0].Op) > maxDescription/3 { // agents hold every skill's description at all times
			break
		}
		d += separator + b[0].Op
		separator = ", "
	}
	return d + "."
}

// overview lists every command if there is room. Otherwise it folds the longest
// groups into a line each, and then ends the list early.
func (s *skill) overview() []string {
	lists := make([][]string, len(s.branches))
	sizes := make([]int, len(s.branches))
	total := 0
	order := make([]int, len(s.branches))
	for i, b := range s.branches {
		for _, c := range b {
			if !c.Group || c.omitted {
				lists[i] = append(lists[i], s.entry(c))
			}
		}
		order[i] = i
		sizes[i] = listSize(lists[i]...)
		total += sizes[i]
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	for _, i := range order {
		if top := s.branches[i][0]; total > maxCommandsBytes && len(lists[i]) > 1 {
			lists[i] = []string{labelled(codeSpan(s.app.Name+" "+top.Op+" <command>"), []string{strconv.Itoa(len(lists[i])) + " commands"}, top.Summary)}
			total += listSize(lists[i]...) - sizes[i]
		}
	}
	return fitList(slices.Concat(lists...), maxCommandsBytes, "find them with "+codeSpan(s.app.Name+" help --search <words>"))
}

// listSize returns how many bytes the entries count for in a bounded list.
func listSize(entries ...string) (n int) {
	for _, entry := range entries {
		n += max(len(entry), minEntryBytes)
	}
	return n
}

// fitList keeps the entries that have room, and says how to find the others.
func fitList(entries []string, room int, how string) (kept []string) {
	for _, entry := range entries {
		if listSize(entry) <= room {
			kept = append(kept, entry)
			room -= listSize(entry)
		}
	}
	if more := len(entries) - len(kept); more > 0 {
		kept = append(kept, fmt.Sprintf("%d more: %s.", more, how))
	}
	return kept
}

func (s *skill) entry(c command) string {
	if c.omitted {
		return labelled(codeSpan(s.app.Name+" help "+c.Op), nil, c.Summary)
	}
	return labelled(codeSpan(oneLine(c.Usage)), traits(c.Operation), c.Summary)
}

// labelled returns "label (notes): summary". Only the summary is not yet Markdown.
func labelled(label string, notes []string, summary string) string {
	if len(notes) > 0 {
		label += " (" + strings.Join(notes, ", ") + ")"
	}
	summary = escaped(summary)
	if summary != "" {
		label += ": " + summary
	}
	return label
}

// traits returns what a caller must know before running a command.
func traits(op agcli.Operation) (list []string) {
	if op.Safety != agcli.ReadOnly {
		list = append(list, op.Safety.String())
	}
	if op.Stream {
		list = append(list, "stream")
	}
	if op.Raw {
		list = append(list, "raw")
	}
	return list
}

func (s *skill) envelope() string {
	intro := "A call never prompts, and prints one JSON object, also when it fails:"
	if f := s.app.DefaultFormat; f != "" && f != "json" {
		intro = "A call never prompts. With `--json` it prints one JSON object, also when it fails:"
	}
	return intro + "\n\n" + codeBlock("text", `{"ok":true,"exit_code":0,"result":…,"next_actions":[…]}
{"ok":false,"exit_code":2,"error":{"message","code","retryable"},"fix":…,"next_actions":[…]}`)
}

// rules returns the parts of the protocol that the app's commands use.
func (s *skill) rules() []string {
	all := slices.Concat(s.branches...)
	rules := []string{
		"After a failure, do what `fix` says. Retry it unchanged only if `retryable` is true; `data.handler_ran` means that its work was done.",
		"Prefer `next_actions` to writing a call. One with `argv` runs as it is; in one with `params`, fill in the placeholders of `command`.",
		"Output is bounded. Read `warnings` and `truncated`; `truncated.full_output` is a file with the whole result.",
	}
	add := func(rule string, applies func(command) bool) {
		if slices.ContainsFunc(all, func(c command) bool { return c.omitted || applies(c) }) {
			rules = append(rules, rule)
		}
	}
	add("A list is `{items, count, total, truncated}`. While `truncated` is true, follow the action with `\"rel\":\"next-page\"`.",
		func(c command) bool { return c.Paged })
	add("Only commands marked *writes*, *confirm* or *dangerous* change anything.",
		func(c command) bool { return !c.Group && c.Safety != agcli.ReadOnly })
	add("*confirm* needs `--confirm`, and *dangerous* `--confirm --yes`. Add them only if the user wants that change.",
		func(c command) bool { return c.Safety >= agcli.Confirm })
	add("A *stream* prints one JSON event a line; the last line is the answer.",
		func(c command) bool { return c.Stream })
	add("A *raw* command has its own output and exit codes. The flags below go before its name.",
		func(c command) bool { return c.Raw })
	add("Keep a secret off the command line: use its environment variable or `--<name>-stdin`.",
		func(c command) bool {
			return slices.ContainsFunc(c.Inputs, func(in agcli.Input) bool { return in.Secret })
		})
	return rules
}

func exitCodes() string {
	var list []string
	for exit := range agcli.ExitCode(256) {
		if number := strconv.Itoa(int(exit)); exit.String() != number {
			list = append(list, number+" "+exit.String())
		}
	}
	return strings.Join(list, ", ")
}

// flags lists the app's own flags and the reserved ones that have no other place.
func (s *skill) flags() []string {
	list := fitList(inputEntries(s.root.Inputs), maxFlagsBytes, "see "+codeSpan(s.app.Name+" --help"))
	var plain []string
	for _, in := range s.root.Reserved {
		switch in.Name {
		case "confirm", "yes", "help", "version":
		case "no-input", "no-cache", "no-color", "stdin", "json":
			plain = append(plain, in.Flags...)
		default:
			list = append(list, labelled(spelling(in), nil, in.Help))
		}
	}
	if len(plain) > 0 {
		list = append(list, codeSpans(plain))
	}
	return list
}
