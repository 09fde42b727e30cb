package mcp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBothTransportsGiveTheSameAnswers(t *testing.T) {
	url, _ := listen(t, shop(nil), "--no-auth")
	const base = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"item_get","arguments":{"id":7}}}`
	for _, change := range [][2]string{
		{"", ""}, {`"id":1`, `"id":"a\"b"`}, {`"id":1`, `"id":9007199254740993`}, {`"id":1`, `"id":1.5`}, {`"id":1`, `"id":true`}, {`"id":1`, `"id":1,"id":1`},
		{`"id":1`, `"id":-0`}, {`"id":1`, `"id":"\ud800"`}, {`"id":1`, `"id":` + strings.Repeat("9", 30)},
		{`{"id":7}`, `{"id":1e999}`}, {`{"id":7}`, `{"tag":["\""],"id":` + strings.Repeat("9", 400) + "}"}, {`"name"`, `"_meta":{"a":1E999},"name"`},
		{`"name"`, `"_meta":null,"name"`}, {`"name"`, `"_meta":{"progressToken":1,"progressToken":{}},"name"`},
		{`"2.0"`, `"1.0"`}, {`"params"`, `"Params"`}, {`"method"`, `"extra":1,"method"`},
		{`"name"`, `"name":"item_purge","name"`}, {`"name"`, `"n\u0061me"`}, {`"item_get"`, `"nope"`}, {`"item_get"`, `7`},
		{`{"id":7}`, `{"id":404}`}, {`{"id":7}`, `null`}, {`{"id":7}`, `[]`}, {`,"arguments":{"id":7}`, ``},
		{`"item_get","arguments":{"id":7}`, `"crash","arguments":{"early":"x"}`},
		{`"name"`, `"_meta":{"progressToken":"t","a/b":1},"name"`}, {`"name"`, `"_meta":{"progressToken":{}},"name"`}, {`"name"`, `"_meta":5,"name"`},
	} {
		message := strings.Replace(base, change[0], change[1], 1)
		answers := pipe(t, message)
		assert.Len(t, answers, 1, message)
		for _, answer := range answers {
			want := post(t.Context(), url, message).body
			assert.JSONEq(t, want.Raw, answer[0].Raw, message)
			assert.Equal(t, want.Get("id").Raw, answer[0].Get("id").Raw, message)
		}
	}
}

func TestOfTwoProgressTokensTheLastCounts(t *testing.T) {
	s := connect(t, shop(nil))
	for _, unusual := range []string{"", `,"other":1`} {
		s.notices = nil
		s.ask("tools/call", `{"name":"count","arguments":{"to":1},"_meta":{"progressToken":"a","progressToken":"b"}`+unusual+"}")
		if assert.Len(t, s.notices, 1) {
			assert.Equal(t, "b", s.notices[0].Get("params.progressToken").Str)
		}
	}
}
