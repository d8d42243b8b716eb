// Package inbound tells how a client reaches this server: by which certificate, and through which proxies.
package inbound

import (
	"cmp"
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

	mu      sync.Mutex
	content string // as last read, usable or not
	loaded  *tls.Certificate
}

// refresh compares contents, since a new file can have the size and the time of the old.
func (f *pemFiles) refresh() error {
	cert, certErr := os.ReadFile(f.cert)
	key, keyErr := os.ReadFile(f.key)
	content := string(cert) + "\x00" + string(key)
	if content == f.content {
		return nil
	}
	f.content = content
	pair, err := tls.X509KeyPair(cert, key)
	if err = cmp.Or(certErr, keyErr, err); err != nil {
		return fmt.Errorf("tls_cert and tls_key: %w", err)
	}
	f.loaded = &pair
	return nil
}
