// Package gitea runs a Gitea server on loopback, with an empty SQLite database.
package gitea

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const settings = `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`

// A Server is a running Gitea.
type Server struct {
	// URL is its origin, such as http://127.0.0.1:3000.
	URL string

	dir   string
	cmd   *exec.Cmd
	ended chan struct{}
}

// Start runs the program at the given path, and waits until it answers. Gitea does not
// run as root, so under root it runs as the user nobody, who must be able to reach it.
func Start(ctx context.Context, program string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	dir, err := os.MkdirTemp("", "agcli-gitea")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + address.String(), dir: dir, ended: make(chan struct{})}
	if err := s.start(program, address.Port); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := s.await(ctx); err != nil {
		output, _ := os.ReadFile(filepath.Join(dir, "output"))
		return nil, errors.Join(fmt.Errorf("gitea: %w\n%s", err, output), s.Close())
	}
	return s, nil
}

func (s *Server) start(program string, port int) error {
	config := filepath.Join(s.dir, "app.ini")
	if err := os.WriteFile(config, fmt.Appendf(nil, settings, port), 0o600); err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(s.dir, "output"))
	if err != nil {
		return err
	}
	defer output.Close()
	s.cmd = exec.Command(program, "web", "--work-path", s.dir, "--config", config)
	s.cmd.Dir = s.dir
	s.cmd.Env = []string{"HOME=" + s.dir, "PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH")}
	s.cmd.Stdout = output
	s.cmd.Stderr = output
	if err := dropRoot(s.cmd, s.dir, config); err != nil {
		return err
	}
	if err := s.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = s.cmd.Wait() // Its output says more.
		close(s.ended)
	}()
	return nil
}

// Description returns the description of its API that the server gives out.
func (s *Server) Description() ([]byte, error) {
	response, err := http.Get(s.URL + "/swagger.v1.json")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("gitea answered %s", response.Status)
	}
	return io.ReadAll(response.Body)
}

// AddUser makes an account.
func (s *Server) AddUser(ctx context.Context, name, password string) error {
	cmd := exec.CommandContext(ctx, s.cmd.Path, "admin", "user", "create", "--work-path", s.dir, "--config", filepath.Join(s.dir, "app.ini"),
		"--username", name, "--password", password, "--email", name+"@example.com", "--must-change-password=false")
	cmd.Dir = s.cmd.Dir
	cmd.Env = s.cmd.Env
	cmd.SysProcAttr = s.cmd.SysProcAttr
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("gitea: %w\n%s", err, output)
	}
	return nil
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/api/healthz", nil)
	if err != nil {
		return err
	}
	for {
		if response, err := http.DefaultClient.Do(request); err == nil {
			return response.Body.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ended:
			return errors.New("it ended at once")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Close stops the server and removes its files.
func (s *Server) Close() error {
	_ = s.cmd.Process.Kill() // It may have ended already.
	<-s.ended
	return os.RemoveAll(s.dir)
}
