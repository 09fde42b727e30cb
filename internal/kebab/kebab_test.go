package kebab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/kebab"
)

func TestCase(t *testing.T) {
	for name, want := range map[string]string{
		"":                "",
		"_-/":             "",
		"ID":              "id",
		"MaxRows":         "max-rows",
		"Max_Rows":        "max-rows",
		"APIKey":          "api-key",
		"UserIDs":         "user-ids",
		"UserIDsFilter":   "user-ids-filter",
		"IDs2":            "ids2",
		"APIUsage":        "api-usage",
		"S3Bucket":        "s3-bucket",
		"getHTTPStatus":   "get-http-status",
		"get_http_status": "get-http-status",
		"GET /pets/{id}":  "get-pets-id",
		"GrößeÄndern":     "größe-ändern",
	} {
		assert.Equal(t, want, kebab.Case(name), name)
	}
}
