// Command demo runs lurker on a throwaway data folder, beside a small scripted network.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	binary := flag.String("lurker", "bin/lurker", "`path` of the program")
	listen := flag.String("listen", "127.0.0.1:8016", "`address` of its HTTP server")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *binary, *listen); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary, listen string) error {
	dir, err := os.MkdirTemp("", "lurker-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	network, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer network.Close()
	go serve(network)

	password := strings.ToLower(rand.Text()[:12])
	lurker := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, binary, args...)
		// The developer's own settings stay out of it.
		cmd.Env = []string{"HOME=" + dir, "LURKER_DATA_DIR=" + dir, "LURKER_LOG_LEVEL=warn"}
		cmd.Stdin, cmd.Stderr = strings.NewReader(password), os.Stderr
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		return cmd
	}
	var token []byte
	for _, args := range [][]string{
		{"user", "add", "demo", "--password-stdin"},
		{"network", "add", "demo", "aviary", "irc://" + network.Addr().String(), "--nick", "wren", "--join", "#tea,#gardening,#radio"},
		{"token", "create", "demo", "demo", "--scope", "read-write", "--toolset", "assistant"},
	} {
		if token, err = lurker(args...).Output(); err != nil {
			return err
		}
	}
	fmt.Printf("\n  Open      http://%s\n  User      demo\n  Password  %s\n  Token     %s\nCtrl-C ends the demo and deletes its data.\n", listen, password, token)
	return lurker("serve", "--listen", listen).Run()
}
