package agcli

import (
	"context"
	"errors"
	"fmt"
)

// A Lazy handler stands in for a definition that is costly to build, such as one
// that is derived from a large file. When the command is first called or described,
// the function gets a copy of it without a Handler, to complete. It must keep
// the command's name, Aliases, Only, Hidden and Deprecated. The copy is kept.
type Lazy func(*Command)

func (Lazy) handle(_ context.Context, c *Call) (any, error) {
	return nil, BadDefinition("a Lazy can only be the Handler of a command, and %q uses it otherwise", c.Op)
}

// completed returns the command that cmd stands for, which is cmd itself unless its
// handler is [Lazy]. With an error it also returns cmd.
func (a *App) completed(cmd *Command) (*Command, error) {
	complete, isLazy := cmd.Handler.(Lazy)
	if !isLazy {
		return cmd, nil
	}
	kept, err := a.loadedCommands().Get(context.Background(), cmd, func() (_ []*Command, err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("its Lazy handler panicked: %v", p)
			}
		}()
		whole := *cmd
		whole.Handler = nil
		complete(&whole)
		if _, stillLazy := whole.Handler.(Lazy); stillLazy || whole.Name() != cmd.Name() {
			return nil, errors.New("its Lazy handler must keep its name, and can only set a handler of another kind")
		}
		return []*Command{&whole}, nil
	})
	if err != nil {
		return cmd, err
	}
	return kept[0], nil
}
