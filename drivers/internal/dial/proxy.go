package dial

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"

	"goproxy/drivers"
	"goproxy/drivers/internal/options"
)

// maxProxyReply bounds the headers of an answer to CONNECT.
const maxProxyReply = 64 << 10

var errProxyLogin = fmt.Errorf("%w; check the user and password in optional_args:proxy_url", drivers.ErrLogin)

// proxyServer is an HTTP or SOCKS5 proxy. The zero value is none.
type proxyServer struct {
	address string
	socks   bool
	login   proxy.Auth
}

func readProxy(opts *options.Reader) proxyServer {
	text := strings.TrimSpace(opts.Text("proxy_url", ""))
	if text == "" {
		return proxyServer{}
	}
	// No message may quote the URL, nor the parser's error, which does.
	if server, err := url.Parse(text); err == nil {
		port, known := map[string]string{"http": "80", "socks5": "1080", "socks5h": "1080"}[server.Scheme]
		if address, ok := addressOf(server, port); ok && known {
			password, _ := server.User.Password()
			return proxyServer{address: address, socks: server.Scheme != "http", login: proxy.Auth{User: server.User.Username(), Password: password}}
		}
	}
	opts.Refuse("proxy_url", errors.New("must be http://[USER:PASSWORD@]HOST[:PORT] or the same with socks5://; percent-encode any / ? # % or space in the password"))
	return proxyServer{}
}

func (p proxyServer) dial(ctx context.Context, address string) (net.Conn, error) {
	if p.address == "" {
		return dialTCP(ctx, address)
	}
	conn, err := dialTCP(ctx, p.address)
	if err != nil {
		return nil, fmt.Errorf("proxy %s: %w", p.address, err)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if p.socks {
		err = p.askSOCKS(conn, address)
	} else {
		err = p.askHTTP(conn, address)
	}
	if !stop() || err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("proxy %s did not open the way to %s: %w", p.address, address, RootCause(ctx, err))
	}
	return conn, nil
}

// dialled hands package proxy a connection that is open already.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func (p proxyServer) askSOCKS(conn net.Conn, address string) error {
	var login *proxy.Auth
	if p.login.User != "" {
		login = &p.login
	}
	dialer, err := proxy.SOCKS5("tcp", p.address, login, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	if err != nil && strings.Contains(err.Error(), " authentication ") { // these errors have no types
		return errProxyLogin
	}
	return err
}

func (p proxyServer) askHTTP(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if p.login.User != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.login.User+":"+p.login.Password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	headers := bufio.NewReader(byteByByte{io.LimitReader(conn, maxProxyReply)})
	response, err := http.ReadResponse(headers, request) //nolint:bodyclose // what follows is the tunnel
	switch {
	case err != nil:
		return errors.New("it gave no HTTP answer")
	case response.StatusCode == http.StatusProxyAuthRequired:
		return errProxyLogin
	case response.StatusCode/100 != 2:
		return fmt.Errorf("it answered HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// byteByByte keeps a buffer from reading past the headers, into an SSH server's greeting.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
