package jobs

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/extend"
)

// A postgresError is a server's answer, as pgx and lib/pq report it.
type postgresError interface {
	error
	SQLState() string
}

func sqlState(err error) string {
	if e, ok := errors.AsType[postgresError](err); ok {
		return e.SQLState()
	}
	return ""
}

// SQLite's drivers share no error type, but do share the engine's messages.
func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

func isLocked(err error) bool { return says(err, "database is locked") }

func isDuplicate(err error) bool {
	return sqlState(err) == "23505" || says(err, "UNIQUE constraint failed")
}

// isMisconfigured reports whether River found its client unfit for a call, which it says only in words.
func isMisconfigured(err error) bool {
	return says(err, "Queues and Workers must be configured") || says(err, "at least one Worker must be added") ||
		says(err, "non-nil database pool")
}

// isUnreachable reports whether a connection could not be made, or was lost.
func isUnreachable(err error) bool {
	_, network := errors.AsType[*net.OpError](err) // not net.Error, which any errno satisfies
	_, lookup := errors.AsType[*net.DNSError](err)
	state := sqlState(err)
	return network || lookup || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, driver.ErrBadConn) ||
		strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P") || state == "53300" // shutting down, or full
}

func conflict(code, fix, format string, args ...any) error {
	return &agcli.Error{Exit: agcli.ExitConflict, Code: code, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// classify gives a class and a fix to an error that has none. harmless says that
// the failed work can't have changed anything.
func classify(ctx context.Context, err error, harmless bool) error {
	if _, typed := errors.AsType[*agcli.Error](err); typed || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	_, unknownKind := errors.AsType[*rivertype.UnknownJobKindError](err)
	_, unencodable := errors.AsType[*json.MarshalerError](err)
	e := &agcli.Error{Exit: agcli.ExitUpstream, Code: "DATABASE_ERROR", Message: "the job database failed: " + cause(err), Err: err}
	switch state := sqlState(err); {
	case unknownKind, unencodable, isMisconfigured(err):
		return agcli.BadDefinition("%w", err)
	case state == "22P05" || state == "22021":
		return agcli.Errorf(agcli.ExitUsage, "the job database can't store an argument: %s", cause(err)).
			WithFix("Leave out NUL characters, and any that the database's encoding lacks.")
	case state == "42P01", says(err, "no such table: "):
		e.Fix = "Apply River's migrations to the database, or name the database that has them."
	case isLocked(err):
		e.Fix, e.Retryable = "Another process holds the database's lock; call again shortly.", true
	case isUnreachable(err):
		e.Code, e.Message = "DATABASE_UNREACHABLE", "the job database is unreachable: "+cause(err)
		e.Fix = "Start the database or correct its address, then call again."
		op, _ := errors.AsType[*net.OpError](err)
		if e.Retryable = harmless || op != nil && op.Op == "dial"; !e.Retryable {
			e.Fix = "The change may have been made. Once the database is back, list the jobs before calling again."
		}
	default:
		e.Fix = "Check the database's address, credentials and permissions."
	}
	return e
}

// cause returns an error's text without the connection string, which pgx quotes
// whole or in parts. Its own masking misses a password in a malformed one.
func cause(err error) string {
	if e, ok := errors.AsType[postgresError](err); ok && e.SQLState() != "3D000" { // that one quotes the database's name
		return e.Error()
	} else if ok {
		return "the server has no database of that name"
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return "looking up its host: " + e.Err
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Error()
	}
	if says(err, "cannot parse `") {
		return "its connection string is malformed"
	}
	if _, rest, ok := strings.Cut(err.Error(), "failed to connect to `"); ok {
		return "connecting" + rest[strings.LastIndexByte(rest, '`')+1:]
	}
	return new(extend.Mask).Text(err.Error())
}
