package schema_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/schema"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	pattern := regexp.MustCompile(schema.DurationPattern)
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "7d": 7 * day, "+2w": 14 * day, "1.5d": 36 * time.Hour, "-1w1d": -8 * day,
		"1d2h30m": day + 150*time.Minute, "1µs1d": day + time.Microsecond, "106751d": 106751 * day,
	} {
		got, err := schema.ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
		assert.Regexp(t, pattern, text)
	}
	for _, text := range []string{"", "-", "d", "7", "1d0", "1d-1h", "--1d", "-+1d", "1 d", "1D", "1day", "1y", ".d", "106752d", "15000w15000w"} {
		_, err := schema.ParseDuration(text)
		assert.Error(t, err, text)
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-31":                "2026-01-31T00:00:00Z",
		"2026-01-31T12:30":          "2026-01-31T12:30:00Z",
		"2026-01-31 12:30:15.25":    "2026-01-31T12:30:15.25Z",
		"2026-01-31T12:30+02:00":    "2026-01-31T12:30:00+02:00",
		"2026-01-31 12:30:15-05:00": "2026-01-31T12:30:15-05:00",
	} {
		got, err := schema.ParseTime(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Format(time.RFC3339Nano))
		if strings.HasSuffix(want, "Z") {
			assert.Same(t, time.UTC, got.Location(), "the local zone may be UTC only by chance")
		}
	}
	for _, text := range []string{"", "2026", "2026-02-30", "01/02/2026", "2026-01-31 ", "2026-01-31T12", "12:30", "2026-01-31 12:30 CET"} {
		_, err := schema.ParseTime(text)
		assert.Error(t, err, text)
	}
}

func TestHandlersGetWhatTheStandardLibraryReads(t *testing.T) {
	for kind, cases := range map[schema.Kind]map[string]string{
		schema.Duration: {"90s": `"90s"`, "2d": `"48h"`, "1d30m": `"24h30m0s"`, "0d": `"0s"`},
		schema.Time:     {"2026-01-31": `"2026-01-31T00:00:00Z"`, "2026-01-31T12:00:00.50+01:00": `"2026-01-31T12:00:00.50+01:00"`},
	} {
		for text, want := range cases {
			got, err := (&schema.Node{Kind: kind}).Parse(text)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}
