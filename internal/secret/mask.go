package secret

import (
	"io"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
)

const (
	// A secret shorter than minInside is masked only where it is a whole word,
	// or it would riddle unrelated text.
	minInside = 6
	// In data, a URL's password shorter than minAlone is masked only inside a
	// URL: it is often also the name of the user or the database.
	minAlone = 12
	// MaxSpellings bounds the secrets that arguments may hold, counting each form of
	// each, since every string of an answer is searched for every one.
	MaxSpellings = 2000
)

// A Mask is the set of secrets known in one call. The zero Mask is empty. Adding
// to it never changes a copy.
type Mask struct{ needles []needle }

type needle struct {
	text string
	keep int  // bytes of context at each end, which stay
	weak bool // not masked in data
}

// Empty reports whether no secret is known.
func (m Mask) Empty() bool { return len(m.needles) == 0 }

// Full reports that the mask is past MaxSpellings, and has stopped taking secrets
// from URLs. The call must then be refused, and no value echoed.
func (m Mask) Full() bool { return len(m.needles) > MaxSpellings }

// Add adds a secret, with the forms that quoting and URLs give it.
func (m *Mask) Add(value string) { m.add(value, false) }

func (m *Mask) add(value string, weak bool) {
	if strings.TrimSpace(value) == "" {
		return
	}
	quoted, encoded := strconv.Quote(value), jsonw.String(value)
	forms := []string{
		value, strings.TrimSpace(value), quoted[1 : len(quoted)-1], encoded[1 : len(encoded)-1],
		url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), url.PathEscape(value),
	}
	if len(value) <= maxURL {
		// A key file is often printed a line at a time, and a long run of letters and
		// digits survives any other escaping.
		runs := strings.FieldsFunc(value, func(r rune) bool { return !wordAt(string(r), 0) })
		for _, part := range append(strings.Split(value, "\n"), runs...) {
			if part = strings.TrimSpace(part); len(part) >= minAlone {
				forms = append(forms, part)
			}
		}
	}
	m.needles = slices.Clip(m.needles)
	for _, form := range forms {
		m.put(needle{text: form, weak: weak})
	}
}

func (m *Mask) put(n needle) {
	if !slices.Contains(m.needles, n) {
		m.needles = append(m.needles, n)
	}
}

// AddURLs adds the secrets inside any URLs in s.
func (m *Mask) AddURLs(s string) {
	for _, at := range inURLs(s) {
		if m.Full() {
			return
		}
		value := s[at.start:at.end]
		weak := len(value) < minAlone && strings.HasPrefix(s[at.end:], "@")
		m.add(value, weak)
		if decoded, err := url.PathUnescape(value); err == nil {
			m.add(decoded, weak)
		}
		if weak {
			m.put(needle{text: ":" + value + "@", keep: 1})
		}
	}
}

// AddLogin adds the password in a value such as user:password@host. Too much else
// looks like that for it to be tried on every argument.
func (m *Mask) AddLogin(s string) {
	if !strings.Contains(s, "://") {
		m.AddURLs("://" + s)
	}
}

// AddRawWords adds the secrets among a raw command's words, which have no
// declarations, only names.
func (m *Mask) AddRawWords(words []string) {
	for i, word := range words {
		m.AddURLs(word)
		name, value, inline := strings.Cut(word, "=")
		switch {
		case !strings.HasPrefix(name, "-") || !IsName(name) || m.Full():
		case inline:
			m.Add(value)
		case i+1 < len(words):
			m.Add(words[i+1])
		}
	}
}

// Text masks prose, such as an error: the known secrets and any inside URLs.
func (m Mask) Text(s string) string { return replace(s, m.find(inURLs(s), s, true)) }

// Data masks the known secrets in a value that a handler returned.
func (m Mask) Data(s string) string { return replace(s, m.find(nil, s, false)) }

// URLs masks only the secrets inside URLs.
func URLs(s string) string { return Mask{}.Text(s) }

// find adds the places of the known secrets, and returns all sorted and merged.
func (m Mask) find(found []span, s string, weak bool) []span {
	for _, n := range m.needles {
		for at := 0; weak || !n.weak; {
			i := strings.Index(s[at:], n.text)
			if i < 0 {
				break
			}
			start, end := at+i, at+i+len(n.text)
			if len(n.text) >= minInside || n.keep > 0 || !wordAt(s, start-1) && !wordAt(s, end) {
				found = append(found, span{start + n.keep, end - n.keep})
			}
			at = end
		}
	}
	if len(found) < 2 {
		return found
	}
	sort.Sort(byStart(found))
	merged := found[:1]
	for _, at := range found[1:] {
		if last := &merged[len(merged)-1]; at.start <= last.end {
			last.end = max(last.end, at.end)
		} else {
			merged = append(merged, at)
		}
	}
	return merged
}

// byStart sorts without another copy of the generic algorithm in every program.
type byStart []span

func (s byStart) Len() int           { return len(s) }
func (s byStart) Less(i, j int) bool { return s[i].start < s[j].start }
func (s byStart) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }

func wordAt(s string, i int) bool {
	return i >= 0 && i < len(s) && ('a' <= s[i]|0x20 && s[i]|0x20 <= 'z' || '0' <= s[i] && s[i] <= '9')
}

func replace(s string, found []span) string {
	if len(found) == 0 {
		return s
	}
	var b strings.Builder
	end := 0
	for _, at := range found {
		b.WriteString(s[end:at.start])
		b.WriteString(Redacted)
		end = at.end
	}
	b.WriteString(s[end:])
	return b.String()
}

// JSON applies mask to the strings of a valid, compact document, and to keys
// and whole numbers that are long enough not to match by chance.
func JSON(doc string, mask func(string) string) string {
	var out []byte
	copied := 0
	for i := 0; i < len(doc); {
		end := i + 1
		switch c := doc[i]; {
		case c == '"':
			end = jsonw.StringEnd(doc, i)
		case c == '-' || '0' <= c && c <= '9':
			for end < len(doc) && !strings.ContainsRune(",]}", rune(doc[end])) {
				end++
			}
		default:
			i++
			continue
		}
		text := jsonw.Text(doc[i:end])
		isKey, isNumber := strings.HasPrefix(doc[end:], ":"), doc[i] != '"'
		masked := mask(text)
		chance := isKey && len(text) < minInside || isNumber && (masked != Redacted || len(text) < 4)
		if masked != text && !chance {
			out = jsonw.AppendString(append(out, doc[copied:i]...), masked)
			copied = end
		}
		i = end
	}
	if out == nil {
		return doc
	}
	return string(append(out, doc[copied:]...))
}

// Copy copies r to w in constant memory, masking as Data does, and with urls also
// the secrets inside URLs.
func (m Mask) Copy(w io.Writer, r io.Reader, urls bool) error {
	hold := 0
	if urls {
		hold = maxURL
	}
	for _, n := range m.needles {
		hold = max(hold, len(n.text))
	}
	buf, held := make([]byte, 256<<10+4*hold), 0
	for {
		n, readErr := r.Read(buf[held:])
		if held += n; readErr == nil && held < min(len(buf), 4*hold) {
			continue // or small reads would search the held bytes over and over
		}
		out, safe := buf[:held], held
		if hold > 0 {
			s := string(out)
			if readErr == nil {
				safe = max(0, held-hold)
				if i := strings.LastIndexAny(s[:safe], " \n"); i >= 0 && safe-i < hold { // keep a URL in one piece
					safe = i + 1
				}
			}
			var found []span
			if urls {
				found = inURLs(s)
			}
			found = m.find(found, s, false)
			for len(found) > 0 && found[len(found)-1].start > safe {
				found = found[:len(found)-1]
			}
			if len(found) > 0 {
				safe = max(safe, found[len(found)-1].end)
			}
			out = []byte(replace(s[:safe], found))
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
		held = copy(buf, buf[safe:held])
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
