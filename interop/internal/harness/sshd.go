//go:build interop || bench

package harness

import (
	"context"
	"fmt"
	"os"
	"testing"

	"goproxy/internal/testkit"
)

// SSHD prepares OpenSSH's sshd to run without root, and with one user that is the test's own. It returns the command.
// dir has the file sshd_config, and is that user's home. Another user must be able to enter it, which rules out t.TempDir.
func SSHD(ctx context.Context, t *testing.T, dir, user, shell string) (command []string) {
	const nobody = 65534
	t.Helper()
	run := func(program string, args ...string) {
		if out, err := Command(ctx, program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s %q: %v (has interop/setup.sh run?)\n%s", program, args, err, out)
		}
	}
	for _, name := range []string{"sshd", "libwrap.so.0", "libnss_wrapper.so"} {
		run("cp", Tool("servers", name), dir) // Another user may not reach .tools.
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 { // As root, sshd needs a user and a folder that only its installation makes.
		uid, gid = nobody, nobody
		command = []string{"setpriv", fmt.Sprint("--reuid=", uid), fmt.Sprint("--regid=", gid), "--clear-groups"}
	}
	testkit.WriteFile(t, dir+"/passwd", fmt.Sprintf("%s:*:%d:%d::%s:%s\n", user, uid, gid, dir, shell))
	testkit.WriteFile(t, dir+"/group", fmt.Sprintf("%s:*:%d:\n", user, gid))
	run("chown", "-R", fmt.Sprint(uid), dir)
	return append(command, "env", "LD_LIBRARY_PATH="+dir, "LD_PRELOAD=libnss_wrapper.so",
		"NSS_WRAPPER_PASSWD="+dir+"/passwd", "NSS_WRAPPER_GROUP="+dir+"/group", dir+"/sshd", "-D", "-e", "-f", dir+"/sshd_config")
}
