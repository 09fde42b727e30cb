package openapi_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
)

// large describes five operations on each of 100 resources, each of whose schemas
// refers to some of the others.
func large(links int) []byte {
	const resources = 100
	var paths, schemas strings.Builder
	for i := range resources {
		fmt.Fprintf(&paths, `
  /things%[1]d:
    get:
      operationId: listThings%[1]d
      summary: List the things
      tags: [group%[2]d]
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: state, in: query, schema: {type: string, enum: [open, closed]}}
      responses: {'200': {description: OK, content: {application/json: {schema: {type: array, items: %[3]s}}}}}
    post: {operationId: addThing%[1]d, tags: [group%[2]d], requestBody: %[4]s, responses: %[5]s}
  /things%[1]d/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getThing%[1]d, tags: [group%[2]d], responses: %[5]s}
    put: {operationId: setThing%[1]d, tags: [group%[2]d], requestBody: %[4]s, responses: %[5]s}
    delete: {operationId: deleteThing%[1]d, tags: [group%[2]d], responses: {'204': {description: Gone}}}`,
			i, i%20, thing(i), "{required: true, content: {application/json: {schema: "+thing(i)+"}}}",
			"{'200': {description: OK, content: {application/json: {schema: "+thing(i)+"}}}}")
		fmt.Fprintf(&schemas, `
    Thing%d:
      type: object
      required: [name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, description: What the thing is called}
        price: {type: number}
        labels: {type: array, items: {type: string}}`, i)
		for j := range links {
			fmt.Fprintf(&schemas, "\n        link%d: {type: array, items: %s}", j, thing(i*(j+1)/(links+1)))
		}
	}
	return spec("paths:" + paths.String() + "\ncomponents:\n  schemas:" + schemas.String())
}

func thing(i int) string { return fmt.Sprintf("{$ref: '#/components/schemas/Thing%d'}", i) }

// start builds an app and serves one line, as a new process would.
func start(b *testing.B, description []byte, line string) {
	hello := agcli.Func(func(context.Context, *agcli.Call) (any, error) { return "hello", nil })
	other := &agcli.Command{Usage: "api", Handler: hello}
	if description != nil {
		other = openapi.Command(&openapi.Options{Description: description, Handler: respond(200, "{}")})
	}
	app := &agcli.App{Name: "t", Commands: []*agcli.Command{{Usage: "hello", Handler: hello}, other}}
	if code := app.Run(context.Background(), strings.Fields(line), agcli.IO{}); code != 0 {
		b.Fatalf("%s: exit %d", line, code)
	}
}

// paired reports the medians of two functions' times and of their ratio, run in turns.
func paired(b *testing.B, before, ours, peer func()) {
	var times [2][]float64
	var ratios []float64
	for i := 0; b.Loop(); i++ {
		for _, side := range []int{i % 2, 1 - i%2} {
			before()
			began := time.Now()
			[]func(){ours, peer}[side]()
			times[side] = append(times[side], float64(time.Since(began)))
		}
		ratios = append(ratios, times[0][i]/times[1][i])
	}
	for unit, values := range map[string][]float64{"ns/op": times[0], "peer-ns/op": times[1], "ratio": ratios} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// A first call among 500 operations, beside the library's load of the same description.
// The body of the write refers to many of the schemas.
func BenchmarkFirstCall(b *testing.B) {
	asYAML := large(10)
	doc, err := openapi3.NewLoader().LoadFromData(asYAML)
	require.NoError(b, err)
	asJSON, err := doc.MarshalJSON()
	require.NoError(b, err)
	const read, write = "api group7 get-thing47 --id 1", "api group7 add-thing47 --name x --confirm"
	for _, c := range []struct {
		name        string
		description []byte
		line        string
	}{{"JSON/read", asJSON, read}, {"JSON/write", asJSON, write}, {"YAML/read", asYAML, read}} {
		b.Run(c.name, func(b *testing.B) {
			ours := func() { start(b, c.description, c.line) }
			peer := func() {
				_, err := openapi3.NewLoader().LoadFromData(c.description)
				require.NoError(b, err)
			}
			paired(b, runtime.GC, ours, peer)
			b.ReportMetric(allocated(ours)/allocated(peer), "bytes-ratio")
		})
	}
}

// Another command of an app with 500 operations, beside an app with one plain command in their place.
func BenchmarkOtherCommand(b *testing.B) {
	description := large(1)
	paired(b, func() {}, func() { start(b, description, "hello") }, func() { start(b, nil, "hello") })
}
