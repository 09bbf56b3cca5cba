package sandbox

import (
	"bufio"
	"errors"
	"strconv"
	"strings"
)

// request asks a launcher for a command. It travels as lists of strings that
// end in NUL, since paths and arguments need not be UTF-8.
type request struct {
	layout
	path, dir string
	args, env []string
	terminal  bool // the output file is a terminal, and the input too
}

func (req *request) lists(scalars *[]string) []*[]string {
	return []*[]string{scalars, &req.args, &req.env, &req.writable, &req.protected, &req.hidden}
}

func (req *request) encode() (message []byte, err error) {
	scalars := []string{req.path, req.dir, strconv.Itoa(int(req.level)), strconv.FormatBool(req.terminal)}
	for _, list := range req.lists(&scalars) {
		for _, text := range *list {
			if strings.Contains(text, "\x00") {
				return nil, errors.New("the command or its environment holds a NUL character")
			}
			message = append(message, "+"+text+"\x00"...)
		}
		message = append(message, 0)
	}
	return message, nil
}

func readRequest(from *bufio.Reader) (*request, error) {
	req := &request{layout: layout{mount: true}}
	var scalars []string
	for _, list := range req.lists(&scalars) {
		for {
			text, err := from.ReadString(0)
			if err != nil {
				return nil, err
			} else if len(text) == 1 {
				break
			}
			*list = append(*list, text[1:len(text)-1])
		}
	}
	level, err := strconv.Atoi(scalars[2])
	req.path, req.dir, req.level, req.terminal = scalars[0], scalars[1], Level(level), scalars[3] == "true"
	return req, err
}
