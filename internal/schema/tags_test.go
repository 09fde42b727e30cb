package schema_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/schema"
)

func TestTagsThatCannotBeReadAreRefused(t *testing.T) {
	for tag, want := range map[reflect.StructTag]string{
		`pattern:"^\d+$"`:          "write each backslash in it twice",
		`json:"a" pattern:"^\d+$"`: "write each backslash in it twice",
		`minlength:"two"`:          "a number of characters",
		`hidden:"yes"`:             `"true" or "false"`,
	} {
		input := reflect.StructOf([]reflect.StructField{{Name: "A", Type: reflect.TypeFor[string](), Tag: tag}})
		_, err := new(schema.Reflector).Arguments(input)
		assert.ErrorContains(t, err, want, tag)
	}
}
