package setup

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/hosts"
	"github.com/agcli-go/agcli/internal/jsonw"
)

// A host says where an agent host looks in a project, and what its rules can express.
// Paths have slashes.
type host struct {
	skillsFolder, rulesFile, serversFile, recordFile string

	// entry writes a rule in the host's format. It reports false if there is no way to.
	entry func(rule) (entry, bool)
	// limits tells the person what the rules can't do, or do besides.
	limits []string
}

func hostNamed(name hosts.Host, app string) host {
	h := host{serversFile: strings.TrimPrefix(name.File(), "~/")} // Codex also reads its file from a project.
	folder := "." + string(name)
	switch name {
	case hosts.ClaudeCode:
		folder = ".claude"
		h.skillsFolder = ".claude/skills"
		h.rulesFile = ".claude/settings.json"
		h.entry = claudeEntry
	case hosts.Codex:
		h.skillsFolder = ".agents/skills"
		h.rulesFile = ".codex/rules/" + app + ".rules"
		h.entry = codexEntry
		h.limits = []string{
			"Codex reads these files only in a trusted project, and runs an allowed command outside its sandbox.",
			"Codex matches only the first words, so its own approval policy decides on a gated command in other letter case or with flags before its name.",
		}
	case hosts.Cursor:
		h.skillsFolder = ".cursor/skills"
		h.rulesFile = ".cursor/permissions.json"
		h.entry = cursorEntry
		h.limits = []string{
			"Cursor has no rule that always asks, so its run mode decides on gated commands.",
			"While this file has a terminalAllowlist, Cursor ignores the one in its settings. Cursor's CLI does not read the file.",
		}
	case hosts.VSCode:
		h.skillsFolder = ".github/skills"
		h.rulesFile = ".vscode/settings.json"
		h.entry = vscodeEntry
		h.limits = []string{"VS Code uses these rules only once terminal auto-approval is turned on, and not in a mode that bypasses approvals."}
	}
	h.recordFile = folder + "/" + app + ".setup.json"
	return h
}

// can reports whether the host has rules of a kind.
func (h host) can(kind ruleKind) bool {
	_, ok := h.entry(rule{kind, []string{"app"}})
	return ok
}

// claudeEntry writes a pattern in which * is any text. After a space at the end, it
// also matches the words alone.
func claudeEntry(r rule) (entry, bool) {
	list := "allow"
	if r.kind.asks() {
		list = "ask"
	}
	pattern := r.String()
	switch r.kind {
	case allowPrefix, askPrefix:
		pattern += " *"
	case askConfirmed:
		pattern += " *" + confirmFlag + "*"
	}
	return element("Bash("+pattern+")", "permissions", list), true
}

// codexEntry writes a line of Starlark. Of the rules that match, the strictest holds.
func codexEntry(r rule) (entry, bool) {
	decision := "allow"
	if r.kind.asks() {
		decision = "prompt"
	}
	pattern := strings.ReplaceAll(jsonw.Strings(r.words), `","`, `", "`)
	line := "prefix_rule(pattern=" + pattern + `, decision="` + decision + `")`
	return element(line), r.kind == allowPrefix || r.kind == askPrefix
}

// cursorEntry writes whole words that a command starts with. A colon would start a glob.
func cursorEntry(r rule) (entry, bool) {
	hasColon := slices.ContainsFunc(r.words, func(word string) bool { return strings.Contains(word, ":") })
	return element(r.String(), "terminalAllowlist"), r.kind == allowPrefix && !hasColon
}

// vscodeEntry writes a regular expression, since plain text ends at any word boundary:
// "app get" would match "app get-and-delete". A false rule wins over a true one.
func vscodeEntry(r rule) (entry, bool) {
	words := strings.NewReplacer(".", `\.`, "+", `\+`).Replace(r.String())
	var key string
	switch r.kind {
	case allowPrefix:
		key = "/^" + words + "( |$)/"
	case allowExact:
		key = "/^" + words + "$/"
	case askPrefix:
		key = "/^" + words + "( |$)/i"
	case askConfirmed:
		key = "/^" + words + `\s.*` + confirmFlag + "/s"
	}
	value := json.RawMessage(jsonw.Plain(!r.kind.asks()))
	return entry{In: []string{"chat.tools.terminal.autoApprove"}, Key: key, Value: value}, true
}
