package browser

import (
	"github.com/go-rod/rod/lib/proto"

	"lurker/internal/rig"
)

// Resize makes the window a desktop's, of this size.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	p.screen(width, height, false)
}

// Phone makes the window a touch screen of 390 by 844.
func (p *Page) Phone() {
	p.t.Helper()
	p.screen(390, 844, true)
}

func (p *Page) screen(width, height int, mobile bool) {
	p.t.Helper()
	p.Send(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1, Mobile: mobile})
	p.Send(proto.EmulationSetTouchEmulationEnabled{Enabled: mobile})
}

// ColorScheme sets the system's preference: "light" or "dark".
func (p *Page) ColorScheme(scheme string) {
	p.t.Helper()
	p.Send(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

// TimeZone takes a name such as "Asia/Tokyo".
func (p *Page) TimeZone(name string) {
	p.t.Helper()
	p.Send(proto.EmulationSetTimezoneOverride{TimezoneID: name})
}

// Focused sets whether the tab has the focus whatever other tabs do. At first it has.
func (p *Page) Focused(focused bool) {
	p.t.Helper()
	p.Send(proto.EmulationSetFocusEmulationEnabled{Enabled: focused})
}

// Grant allows permissions, such as "notifications" and "clipboardReadWrite", and denies all others.
func (p *Page) Grant(permissions ...proto.BrowserPermissionType) {
	p.t.Helper()
	rig.Check(p.t, proto.BrowserGrantPermissions{Permissions: permissions, BrowserContextID: p.profile.BrowserContextID}.Call(p.profile))
}

// IgnoreCertificateErrors lets the tab load from a server with a self-signed certificate.
func (p *Page) IgnoreCertificateErrors() {
	p.t.Helper()
	p.Send(proto.SecuritySetIgnoreCertificateErrors{Ignore: true})
}
