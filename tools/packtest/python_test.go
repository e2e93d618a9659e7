//go:build packaging && linux

package packtest

import (
	"archive/zip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
)

// module uses a package of the user's own, and those parts of the standard library that need the system's.
const module = `
import bz2, ctypes, lzma, os, socket, sqlite3, ssl, uuid

import vlannames


def name(number):
    assert ssl.create_default_context().get_ca_certs(), "there are no CA roots"
    assert socket.getaddrinfo("127.0.0.1", "https")
    assert os.path.exists(ssl.__cached__), "the standard library is not compiled"
    return vlannames.name(__salt__["grains.get"]("os"), number)
`

func TestPythonImage(t *testing.T) {
	const file = "goproxy-python-image.tar"
	dist := build(t, "image-python")
	if read(t, dist, file) != read(t, build(t, "image-python", "--old-file=bin/python_"+runtime.GOARCH), file) {
		t.Error("two builds from the same packages differ")
	}
	needRoot(t)
	c := unpack(t, filepath.Join(dist, file))
	c.isolate()
	c.addNull()

	// As the Dockerfile in docs/installing.md does.
	install := c.command("/usr/bin/pip", "install", "--no-cache-dir", "--no-index", writeWheel(t, c.root))
	install.SysProcAttr.Credential = nil
	output(t, install)

	tree, port := startLab(t, filepath.Join(c.root, "goproxy"))
	must(t, os.CopyFS(tree, fstest.MapFS{
		"salt/_modules/vlans.py": {Data: []byte(module)},
		"salt/named.sls":         {Data: []byte(`named: {netconfig.managed: [template_source: "vlan 321\n name {{ salt['vlans.name'](321) }}"]}`)},
	}))
	runIn(t, tree, "chmod", "-R", "a+rX", tree)
	c.seal(map[string]string{"/etc/goproxy": tree})
	c.Env = append(c.Env,
		"GOPROXY_OPT_PROXY={proxytype: napalm, driver: eos, host: 127.0.0.1, username: admin, password: admin}",
		"GOPROXY_OPT_PROXY__OPTIONAL_ARGS={port: "+port+", ca_file: /etc/goproxy/lab-ca.pem}",
	)
	contains(t, output(t, c.command(slices.Concat(c.Entrypoint, []string{"apply", "--device", "sw1", "named"})...)), "name eos-321", "(changed=1)")
}

// writeWheel puts the package vlannames into a container's root, and returns its path there.
func writeWheel(t *testing.T, root string) string {
	const path, info = "/vlannames-1-py3-none-any.whl", "vlannames-1.dist-info/"
	file, err := os.Create(filepath.Join(root, path))
	must(t, err)
	defer file.Close()
	wheel := zip.NewWriter(file)
	must(t, wheel.AddFS(fstest.MapFS{
		"vlannames.py":    {Data: []byte("def name(os, number):\n    return f'{os}-{number}'\n")},
		info + "METADATA": {Data: []byte("Metadata-Version: 2.1\nName: vlannames\nVersion: 1\n")},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "RECORD":   {},
	}))
	must(t, wheel.Close())
	return path
}
