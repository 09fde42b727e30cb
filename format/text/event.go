package text

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/layout"
)

// On a terminal, a running step and a progress bar are a status: a last line
// without an end, which whatever comes next erases. So no state is needed.

func (p *page) erase() {
	if p.live {
		p.out = append(p.out, "\r\x1b[K"...)
	}
}

// status writes escaped text as the status, or as a line if it must stay whole.
func (p *page) status(text string, whole bool) {
	room := p.width - 1 // some terminals wrap when the last column is filled
	switch fits := width(text) <= room; {
	case !p.live, whole, !fits && p.full:
		p.line(0, text)
	case fits:
		p.out = append(p.out, text...)
	default:
		p.out = append(p.out, head(text, room-1)+"…"...)
	}
}

func (p *page) event(event *layout.Object) {
	event.Drop("ts")
	kind, truncated := event.Take("type").Str, event.Take("truncated")
	if kind == "start" {
		return
	}
	p.erase()
	name := escape(event.Take("name").Str)
	switch kind {
	case "step":
		status := event.Take("status").Str
		if status == "started" {
			p.status("→ "+name, truncated.Exists())
			break
		}
		mark := p.paint(green, "✓")
		if status == "failed" {
			mark = p.paint(red, "✗")
		}
		line := mark + " " + name + " " + p.paint(dim, "("+milliseconds(event.Take("duration_ms"))+")")
		if failure := event.Take("error"); failure.Exists() {
			line += ": " + escape(failure.Str)
		}
		p.line(0, line)
	case "progress":
		p.status(p.progress(name, event.Take("percent"), escape(event.Take("message").Str)), truncated.Exists())
	case "log":
		level := event.Take("level").Str
		p.hanging(levelStyle(level), escape(level)+":", lines(event.Take("message").Str))
	default:
		data := event.Take("data")
		p.line(0, p.paint(bold, name+":")+" "+escape(pairs(data)))
	}
	p.members(event.Members, 2)
	p.truncated(truncated)
}

func (p *page) progress(name string, percent gjson.Result, message string) string {
	line := "  " + name
	if percent.Exists() {
		if p.live {
			size := min(p.width/4, 40)
			done := int(min(max(percent.Num, 0), 100)) * size / 100
			line += " " + strings.Repeat("█", done) + strings.Repeat("░", size-done)
		}
		line += fmt.Sprintf(" %3d%%", int(percent.Num))
	}
	if message != "" {
		line += "  " + message
	}
	return line
}

// pairs returns an event's data as one line, an object as key=value.
func pairs(data gjson.Result) string {
	members := layout.ObjectOf(data).Members
	if len(members) == 0 {
		return inline(data)
	}
	list := make([]string, len(members))
	for i, m := range members {
		text := m.Value.Raw
		if s := m.Value.Str; s != "" && !strings.ContainsAny(s, ` "=`) {
			text = s
		}
		list[i] = m.Key.Str + "=" + text
	}
	return strings.Join(list, " ")
}

func levelStyle(level string) style {
	switch strings.ToLower(level) {
	case "error", "fatal":
		return red
	case "warn", "warning":
		return yellow
	}
	return dim
}
