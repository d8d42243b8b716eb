package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is a self-signed certificate for localhost and 127.0.0.1, good for a server or a client.
type Certificate struct {
	TLS         tls.Certificate
	Fingerprint string // SHA-256, in hex
	CertFile    string
	KeyFile     string
	PEMFile     string // holds both
}

// NewCertificate makes a certificate and its files.
func NewCertificate(t testing.TB) *Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "localhost"},
		DNSNames:  []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	Check(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})

	dir := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		Check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	return &Certificate{
		TLS:         tls.Certificate{Certificate: [][]byte{certDER}, PrivateKey: key},
		Fingerprint: fmt.Sprintf("%x", sha256.Sum256(certDER)),
		CertFile:    write("cert.pem", certPEM),
		KeyFile:     write("key.pem", keyPEM),
		PEMFile:     write("both.pem", append(certPEM, keyPEM...)),
	}
}
