package postgres

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// options are libpq's parameters that the driver does not know, and would send
// to the server as settings.
type options struct {
	config *pgconn.Config
	err    error // the first
}

// take removes a parameter and returns its value, or else that of its environment variable.
func (o *options) take(name, variable string) string {
	value, given := o.config.RuntimeParams[name]
	if delete(o.config.RuntimeParams, name); !given && variable != "" {
		return os.Getenv(variable)
	}
	return value
}

// fail quotes no value, as some are secrets.
func (o *options) fail(name, variable, reason string) {
	if variable != "" {
		name += " (or " + variable + ")"
	}
	o.err = cmp.Or(o.err, fmt.Errorf("the PostgreSQL option %s %s", name, reason))
}

func (o *options) choice(name, variable string, choices ...string) string {
	value := o.take(name, variable)
	if value != "" && !slices.Contains(choices, value) {
		o.fail(name, variable, "must be one of "+strings.Join(choices, ", "))
	}
	return value
}

func (o *options) number(name string, unset int) int {
	value := o.take(name, "")
	if value == "" {
		return unset
	}
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		o.fail(name, "", "must be a whole number")
	}
	return max(int(n), 0)
}

// apply is given the value of hostaddr, which decides how the URL is parsed.
func (o *options) apply(addresses string) error {
	o.refuseUnsupported()
	o.setDialer()
	o.setHosts(addresses)
	// These ask for nothing that makes a connection safer, or that changes what is stored.
	for _, name := range []string{"sslcompression", "sslkeylogfile", "gsslib", "gssdelegation"} {
		o.take(name, "")
	}
	params := o.config.RuntimeParams
	if params["client_encoding"] == "auto" {
		delete(params, "client_encoding")
	}
	params["application_name"] = cmp.Or(params["application_name"], o.take("fallback_application_name", ""), "pollux")
	return o.err
}

func (o *options) refuseUnsupported() {
	const useTLS, usePassword = "use sslmode=verify-full", "log in with a password or a client certificate"
	const pinAuthority = "let sslrootcert name only an authority whose certificates you still trust"
	for _, option := range []struct{ name, variable, instead string }{
		{"sslcrl", "PGSSLCRL", pinAuthority},
		{"sslcrldir", "PGSSLCRLDIR", pinAuthority},
		{"requirepeer", "PGREQUIREPEER", "connect over TCP and " + useTLS},
		{"scram_client_key", "", usePassword},
		{"scram_server_key", "", usePassword},
		{"oauth_issuer", "", usePassword},
		{"oauth_client_id", "", usePassword},
		{"oauth_client_secret", "", usePassword},
		{"oauth_scope", "", usePassword},
	} {
		if o.take(option.name, option.variable) != "" {
			o.fail(option.name, option.variable, "is not supported; remove it, and "+option.instead)
		}
	}
	if o.choice("gssencmode", "PGGSSENCMODE", "disable", "prefer", "require") == "require" {
		o.fail("gssencmode", "PGGSSENCMODE", "cannot be require, as GSSAPI is not supported; "+useTLS)
	}
	o.choice("replication", "", "false", "off", "no", "0")
}

func (o *options) setDialer() {
	// As in libpq, 0 leaves a value to the system, for which Go takes a negative one.
	system := func(name string) int { return cmp.Or(o.number(name, 0), -1) }
	dialer := &net.Dialer{
		KeepAlive: -1,
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   o.number("keepalives", 1) != 0,
			Idle:     time.Duration(system("keepalives_idle")) * time.Second,
			Interval: time.Duration(system("keepalives_interval")) * time.Second,
			Count:    system("keepalives_count"),
		},
	}
	if milliseconds := o.number("tcp_user_timeout", 0); milliseconds > 0 {
		setUserTimeout(dialer, milliseconds)
	}
	o.config.DialFunc = dialer.DialContext
}

func (o *options) tlsVersion(name, variable string) uint16 {
	versions := map[string]uint16{"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	value := strings.ToLower(o.take(name, variable))
	if value != "" && versions[value] == 0 {
		o.fail(name, variable, "must be one of TLSv1, TLSv1.1, TLSv1.2, TLSv1.3")
	}
	return versions[value]
}

// setHosts changes the driver's list of attempts, which has one for each host,
// or two if sslmode allows both TLS and none.
func (o *options) setHosts(addresses string) {
	c := o.config
	attempts := append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
	oldest := o.tlsVersion("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION")
	newest := o.tlsVersion("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION")
	requireTLS := o.choice("requiressl", "PGREQUIRESSL", "0", "1") == "1"
	var hosts [][]*pgconn.FallbackConfig
	for len(attempts) > 0 {
		n := 1
		if first := attempts[0]; len(attempts) > 1 && attempts[1].Host == first.Host && (attempts[1].TLSConfig == nil) != (first.TLSConfig == nil) {
			n = 2
		}
		for _, attempt := range attempts[:n] {
			if attempt.TLSConfig != nil {
				attempt.TLSConfig.MinVersion, attempt.TLSConfig.MaxVersion = oldest, newest
			} else if requireTLS && !isSocket(attempt.Host) {
				o.fail("requiressl", "PGREQUIRESSL", "is obsolete; use sslmode=require or verify-full")
			}
		}
		hosts, attempts = append(hosts, attempts[:n]), attempts[n:]
	}
	if addresses != "" {
		if err := setAddresses(hosts, strings.Split(addresses, ",")); err != nil {
			o.fail("hostaddr", "PGHOSTADDR", err.Error())
		}
	}
	if o.choice("load_balance_hosts", "PGLOADBALANCEHOSTS", "disable", "random") == "random" {
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	}
	attempts = slices.Concat(hosts...)
	c.Host, c.Port, c.TLSConfig, c.Fallbacks = attempts[0].Host, attempts[0].Port, attempts[0].TLSConfig, attempts[1:]
}

// setAddresses leaves the hosts' names to TLS, which checks the certificate against them.
func setAddresses(hosts [][]*pgconn.FallbackConfig, addresses []string) error {
	if len(addresses) != len(hosts) {
		return errors.New("must have one address for each host")
	}
	for i, address := range addresses {
		if address == "" {
			continue
		} else if _, err := netip.ParseAddr(address); err != nil {
			return errors.New("must be a numeric IP address")
		}
		for _, attempt := range hosts[i] {
			if isSocket(attempt.Host) { // for which the driver has dropped TLS
				return errors.New("cannot go with a socket's folder as the host")
			}
			attempt.Host = address
		}
	}
	return nil
}

func isSocket(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix"
}
