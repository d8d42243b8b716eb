// Package inbound tells how a client reaches this server: by which certificate, and through which proxies.
package inbound

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// Certificate returns a configuration that serves a pair of PEM files, and reads them again when they change.
func Certificate(certFile, keyFile string) (*tls.Config, error) {
	files := &pemFiles{cert: certFile, key: keyFile}
	if err := files.refresh(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		files.mu.Lock()
		defer files.mu.Unlock()
		if err := files.refresh(); err != nil { // A renewal may have replaced only one of the two so far.
			slog.Warn("keeping the previous certificate", "error", err)
		}
		return files.loaded, nil
	}}, nil
}

type pemFiles struct {
	cert, key string

	mu     sync.Mutex
	stamp  string
	loaded *tls.Certificate
}

func (f *pemFiles) refresh() error {
	stamp := stampOf(f.cert) + stampOf(f.key)
	if stamp == f.stamp {
		return nil
	}
	f.stamp = stamp
	pair, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return fmt.Errorf("tls_cert and tls_key: %w", err)
	}
	f.loaded = &pair
	return nil
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintln(info.ModTime(), info.Size(), info.Mode())
}
