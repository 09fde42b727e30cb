package openapi_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/contrib/openapi"
)

func TestAnUploadFromAStalledPipeEndsAtTheDeadline(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	r := newRig(t, false, openapi.Options{Description: bytesUpload}, respond(200, ""))
	answer := r.run(124, "op --confirm --timeout 300ms --body-file", pipe)
	assert.NotContains(t, answer.Raw, "handler_stopped")
}
