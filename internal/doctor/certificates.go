package doctor

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lurker/internal/config"
)

// Tools that renew certificates do so long before this, so one that gets here is not being renewed.
const renewalMargin = 14 * 24 * time.Hour

func checkCertificates(s subject, settings *config.Config) {
	if settings.TLSCert == "" {
		own := filepath.Join(settings.DataDir, "irc.pem")
		if pair, err := tls.LoadX509KeyPair(own, own); err == nil {
			checkDates(s, own, pair.Leaf)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			s.fail("Delete it. The server makes a new one, whose fingerprint IRC clients must accept.", "%s: %v", own, err)
		}
		return
	}
	pair, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
	if err != nil {
		s.fail("tls_cert must be a PEM chain and tls_key its key, and the server's user must be able to read both.", "%v", err)
		return
	}
	checkDates(s, settings.TLSCert, pair.Leaf)
	if settings.PublicURL != nil && settings.ServesTLS() {
		if err := pair.Leaf.VerifyHostname(settings.PublicURL.Hostname()); err != nil {
			s.fail("Get a certificate for the host of public_base_url, or correct that setting.", "%v", err)
		}
	}
	if info, err := os.Stat(settings.TLSKey); err == nil && info.Mode()&0o004 != 0 {
		s.warn("chmod o= "+quote(settings.TLSKey), "every user can read %s", settings.TLSKey)
	}
}

func checkDates(s subject, name string, certificate *x509.Certificate) {
	const renew = "Renew it. lurker reads its own files again when they change; a proxy may need a reload."
	from, until := certificate.NotBefore, certificate.NotAfter
	day := until.UTC().Format(time.DateOnly)
	switch left := time.Until(until); {
	case time.Now().Before(from):
		s.fail("Check this machine's clock.", "%s is not valid before %s", name, from.UTC().Format(time.RFC3339))
	case left < 0:
		s.fail(renew, "%s expired on %s", name, day)
	case left < min(renewalMargin, until.Sub(from)/4): // Some certificates last only days.
		s.warn(renew, "%s expires on %s", name, day)
	default:
		s.ok("%s is valid until %s", name, day)
	}
}
