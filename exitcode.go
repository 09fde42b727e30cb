package agcli

import "strconv"

// An ExitCode is a process status. It tells the caller what class of thing happened.
type ExitCode int

// The exit codes.
const (
	ExitOK          ExitCode = 0
	ExitFailure     ExitCode = 1   // any other failure
	ExitUsage       ExitCode = 2   // the call is wrong
	ExitNotFound    ExitCode = 3   // what it names does not exist
	ExitDenied      ExitCode = 4   // authentication or policy
	ExitUpstream    ExitCode = 5   // a service behind the program failed
	ExitConfirm     ExitCode = 6   // the call needs confirmation
	ExitRateLimited ExitCode = 7   // too many calls
	ExitConflict    ExitCode = 8   // the current state doesn't allow it
	ExitTimeout     ExitCode = 124 // the deadline passed

	exitInterrupted ExitCode = 130
	exitClosedPipe  ExitCode = 141
	exitTerminated  ExitCode = 143
)

// An exitClass holds an exit code's name and the defaults of its errors.
type exitClass struct {
	exit            ExitCode
	name, code, fix string
}

var exitClasses = [...]exitClass{
	{ExitOK, "success", "", ""},
	{ExitFailure, "failure", "FAILED", "Remove the cause that the message names, then call again."},
	{ExitUsage, "usage", "INVALID_ARG", "Correct the arguments and call again."},
	{ExitNotFound, "not found", "NOT_FOUND", "Check the name or path and call again."},
	{ExitDenied, "auth or policy", "PERMISSION_DENIED", "Get the credentials or permission, then call again."},
	{ExitUpstream, "upstream API", "UPSTREAM_ERROR", "Check the service that the message names."},
	{ExitConfirm, "confirmation needed", "CONFIRMATION_REQUIRED", "Confirm the call."},
	{ExitRateLimited, "rate limited", "RATE_LIMITED", "Wait, then call again."},
	{ExitConflict, "conflict", "CONFLICT", "Read the current state before calling again."},
	{ExitTimeout, "deadline", "TIMEOUT", "Check what was done, then call again with more time."},
	{exitInterrupted, "SIGINT", "CANCELLED", "Check what was done before calling again."},
	{exitTerminated, "SIGTERM", "CANCELLED", "Check what was done before calling again."},
}

func (c ExitCode) class() *exitClass {
	for i := range exitClasses {
		if exitClasses[i].exit == c {
			return &exitClasses[i]
		}
	}
	return &exitClasses[ExitFailure]
}

// orFailure replaces a code that no process can exit with.
func (c ExitCode) orFailure() ExitCode {
	if c < 0 || c > 255 {
		return ExitFailure
	}
	return c
}

// String returns the name of the code's class, or its number if it has none.
func (c ExitCode) String() string {
	if class := c.class(); class.exit == c {
		return class.name
	}
	return strconv.Itoa(int(c))
}
