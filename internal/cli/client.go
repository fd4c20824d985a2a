package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ebbdb/ebb/internal/tools/client"
)

// clientFlags are shared by the commands that talk to one server.
type clientFlags struct {
	Host  string     `default:"127.0.0.1:9042" placeholder:"HOST:PORT" help:"Address of Ebb, or of any node of Cassandra (default: ${default})."`
	JSON  bool       `name:"json" help:"Print the result as JSON."`
	Login loginFlags `embed:"" group:"Login"`
}

// connect returns a client that the caller closes.
func (f *clientFlags) connect(con *console) (*client.Client, error) {
	return f.Login.connect(con, f.Host, "")
}

// loginFlags have no flag for the password itself, which other users could read in the list of processes.
type loginFlags struct {
	User         string `placeholder:"NAME" help:"Log in as this role."`
	PasswordFile string `placeholder:"FILE" help:"File that holds the password. Without it the password is taken from this flag's variable less _FILE, or asked for."`
	TLS          bool   `name:"tls" help:"Connect with TLS, and check the server's certificate."`
	TLSCA        string `name:"tls-ca" placeholder:"FILE" help:"PEM certificates to trust in place of the system's; implies TLS."`
	TLSCert      string `name:"tls-cert" placeholder:"FILE" help:"PEM certificate to show to the server; implies TLS."`
	TLSKey       string `name:"tls-key" placeholder:"FILE" help:"PEM key of that certificate."`
}

// connect logs in to host. The flags were given with a prefix, such as "from-", or none.
func (f *loginFlags) connect(con *console, host, prefix string) (*client.Client, error) {
	password, err := f.password(con, host, prefix)
	if err != nil {
		return nil, err
	}
	secure, err := f.tlsConfig(prefix)
	if err != nil {
		return nil, err
	}
	return client.Connect(con.ctx, client.Config{Host: host, User: f.User, Password: password, TLS: secure})
}

func (f *loginFlags) password(con *console, host, prefix string) (string, error) {
	variable := "EBB_" + strings.ToUpper(strings.ReplaceAll(prefix, "-", "_")) + "PASSWORD"
	password, set := os.LookupEnv(variable)
	switch {
	case f.User == "" && f.PasswordFile != "":
		return "", fmt.Errorf("--%spassword-file needs --%[1]suser", prefix)
	case f.User == "":
		return "", nil
	case f.PasswordFile != "":
		text, err := os.ReadFile(f.PasswordFile)
		if err != nil {
			return "", fmt.Errorf("--%spassword-file: %w", prefix, err)
		}
		return strings.TrimRight(string(text), "\r\n"), nil
	case set:
		return password, nil
	case !isTerminal(con.stdin):
		return "", fmt.Errorf("--%suser needs a password: give --%[1]spassword-file or set %s", prefix, variable)
	}
	return con.askSecret(fmt.Sprintf("Password for %s on %s: ", f.User, host))
}

// tlsConfig returns nil if no flag asks for TLS.
func (f *loginFlags) tlsConfig(prefix string) (*tls.Config, error) {
	if !f.TLS && f.TLSCA == "" && f.TLSCert == "" && f.TLSKey == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.TLSCA != "" {
		pem, err := os.ReadFile(f.TLSCA)
		if config.RootCAs = x509.NewCertPool(); err == nil && !config.RootCAs.AppendCertsFromPEM(pem) {
			err = errors.New("the file holds no PEM certificate")
		}
		if err != nil {
			return nil, fmt.Errorf("--%stls-ca: %w", prefix, err)
		}
	}
	if (f.TLSCert == "") != (f.TLSKey == "") {
		return nil, fmt.Errorf("--%stls-cert and --%[1]stls-key go together", prefix)
	}
	if f.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("--%stls-cert: %w", prefix, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
