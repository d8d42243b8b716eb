package webui

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
)

//go:embed static
var static embed.FS

type asset struct {
	plain   []byte
	gzipped func() []byte
}

// assets returns the embedded files by name, and a hash of them all.
var assets = sync.OnceValues(func() (map[string]asset, string) {
	files, hash := map[string]asset{}, sha256.New()
	paths, _ := fs.Glob(static, "static/*") // Reading embedded files and writing to memory cannot fail.
	for _, file := range paths {
		plain, _ := static.ReadFile(file)
		hash.Write(plain)
		files[path.Base(file)] = asset{plain, sync.OnceValue(func() []byte {
			var packed bytes.Buffer
			packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
			_, _ = packer.Write(plain)
			packer.Close()
			return packed.Bytes()
		})}
	}
	return files, hex.EncodeToString(hash.Sum(nil)[:6])
})

func assetVersion() string {
	_, version := assets()
	return version
}

// assetURL changes with any file, so that browsers can keep them all for good.
func assetURL(file string) string { return "/static/" + assetVersion() + "/" + file }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	files, version := assets()
	name := path.Base(r.URL.Path)
	file, ok := files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	header, body := w.Header(), file.plain
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Vary", "Accept-Encoding")
	if header.Set("Cache-Control", "no-cache"); r.PathValue("version") == version {
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		body = file.gzipped()
	}
	_, _ = w.Write(body) // A browser that has gone needs no file.
}
