package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const urlForm = "postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with special characters percent-encoded"

// IsURL reports whether text is meant as the URL of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// database is what a URL names.
type database struct {
	*pgconn.Config
	name string // the URL without its credentials and options
}

// parseURL never quotes the URL: where a malformed one has its password is anyone's guess.
func parseURL(text string) (database, error) {
	_, rest, _ := strings.Cut(text, "://")
	// A raw @ or / would turn a part of the password into the host's name.
	if at := strings.LastIndexByte(rest, '@'); !IsURL(text) || at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return database{}, errors.New("the PostgreSQL URL must have the form " + urlForm)
	}
	config, err := parseConfig(text)
	if err != nil {
		return database{}, err
	}
	addresses := (&options{config: config}).take("hostaddr", "PGHOSTADDR")
	// Without a host, the driver has chosen a socket and dropped TLS.
	if addresses != "" && isSocket(config.Host) {
		path, query, _ := strings.Cut(text, "?")
		if config, err = parseConfig(path + "?" + strings.TrimLeft(strings.TrimRight(query, "&")+"&host="+url.QueryEscape(addresses), "&")); err != nil {
			return database{}, err
		}
		delete(config.RuntimeParams, "hostaddr")
	}
	name := "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
	return database{config, name}, (&options{config: config}).apply(addresses)
}

func parseConfig(text string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(text)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file that cannot be read: %s", pathErr.Error())
	} else if err != nil {
		return nil, errors.New("the PostgreSQL URL or one of its options is not valid; it must have the form " + urlForm)
	}
	return config, nil
}
