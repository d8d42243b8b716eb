package upstream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"lurker/bouncer/link"
)

const dialTimeout = 45 * time.Second

// endpoint is where to dial.
type endpoint struct {
	host, port string
	secure     bool
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, e.port) }

// nextEndpoint returns the configured endpoint, unless STS asks for TLS instead.
func (c *conn) nextEndpoint() endpoint {
	address := c.settings.Address()
	host, policy := address.Hostname(), c.host.Memory().STS
	switch {
	case address.Scheme == "ircs":
		return endpoint{host, cmp.Or(address.Port(), "6697"), true}
	case policy.Host == host && time.Now().Before(policy.Until):
		return endpoint{host, policy.Port, true}
	case c.upgradePort != "":
		return endpoint{host, c.upgradePort, true}
	}
	return endpoint{host, cmp.Or(address.Port(), "6667"), false}
}

// dial runs off the owner's goroutine, and so reads nothing that changes.
func (c *conn) dial(ctx context.Context, to endpoint) (net.Conn, error) {
	if err := c.driver.awaitTurn(ctx, to.host); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dialer, err := c.host.Dialer().Through(c.settings.Proxy)
	if err != nil {
		return nil, err
	}
	socket, err := dialer.DialContext(ctx, "tcp", to.String())
	if err != nil || !to.secure {
		return socket, err
	}
	secured := tls.Client(socket, tlsConfig(c.settings, to.host))
	if err := secured.HandshakeContext(ctx); err != nil {
		socket.Close()
		if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, fmt.Errorf("%w; if this certificate is right, pin its fingerprint %x", err,
				sha256.Sum256(untrusted.UnverifiedCertificates[0].Raw))
		}
		return nil, fmt.Errorf("TLS handshake with %s: %w", to, err)
	}
	return secured, nil
}

func tlsConfig(s link.Settings, host string) *tls.Config {
	config := &tls.Config{ServerName: host}
	if cert, err := tls.X509KeyPair([]byte(s.ClientCert), []byte(s.ClientCert)); err == nil {
		// Certificates would hold a self-signed one back from a server that names the issuers it likes.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &cert, nil }
	}
	if pinned := parseFingerprint(s.Fingerprint); pinned != nil {
		config.InsecureSkipVerify = true // The pin takes the place of the chain.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if actual := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(actual[:], pinned) {
				return fmt.Errorf("the certificate's fingerprint is %x, not the pinned one", actual)
			}
			return nil
		}
	}
	return config
}

func parseFingerprint(text string) []byte {
	sum, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	if err != nil || len(sum) != sha256.Size {
		return nil
	}
	return sum
}

var errUpgrade = errors.New("the server asks for TLS")

// onSTS applies the value of the sts capability. Over plaintext only its port counts, and over TLS
// only its duration.
func (c *conn) onSTS(value string) {
	keys := map[string]string{}
	for pair := range strings.SplitSeq(value, ",") {
		key, value, _ := strings.Cut(pair, "=")
		keys[key] = value
	}
	if !c.endpoint.secure {
		if port, err := strconv.ParseUint(keys["port"], 10, 16); err == nil && port > 0 {
			c.upgradePort = keys["port"]
			c.fail(errUpgrade)
		}
	} else if seconds, err := strconv.ParseUint(keys["duration"], 10, 32); err == nil {
		c.stsDuration = new(time.Duration(seconds) * time.Second)
		c.upgradePort = ""
		c.renewSTS()
	}
}

// renewSTS also runs on disconnecting, so that a policy does not lapse during a long connection.
func (c *conn) renewSTS() {
	if c.stsDuration != nil && c.settings.Address().Scheme != "ircs" {
		policy := link.STSPolicy{Host: c.endpoint.host, Port: c.endpoint.port, Until: time.Now().Add(*c.stsDuration)}
		c.host.Remember(func(m *link.Memory) { m.STS = policy })
	}
}
