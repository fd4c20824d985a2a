// Package cqlerr holds the errors that clients see. Their codes and messages are Cassandra's,
// because drivers and applications match on them.
package cqlerr

import "fmt"

// Code is an error code of the native protocol.
type Code int32

// The codes of the protocol specification, "Error codes".
const (
	Server        Code = 0x0000
	Protocol      Code = 0x000A
	Overloaded    Code = 0x1001
	Truncate      Code = 0x1003
	ReadFailure   Code = 0x1300
	Function      Code = 0x1400
	Syntax        Code = 0x2000
	Unauthorized  Code = 0x2100
	Invalid       Code = 0x2200
	Config        Code = 0x2300
	AlreadyExists Code = 0x2400
	Unprepared    Code = 0x2500
)

// Error is a refusal or a failure with a protocol code. Any other error reaches a client as Server.
type Error struct {
	Code    Code
	Message string

	Keyspace      string   // AlreadyExists and Function
	Name          string   // AlreadyExists: the table, empty for a keyspace. Function: the function.
	ArgumentTypes []string // Function
	StatementID   []byte   // Unprepared
}

func (e *Error) Error() string { return e.Message }

// New returns an error with the code and a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf refuses a statement that parses but cannot be run.
func Invalidf(format string, args ...any) error { return New(Invalid, format, args...) }

// Configf refuses an option of a keyspace, table or index.
func Configf(format string, args ...any) error { return New(Config, format, args...) }

// Syntaxf refuses a statement that is not CQL.
func Syntaxf(format string, args ...any) error { return New(Syntax, format, args...) }

// Protocolf refuses a frame.
func Protocolf(format string, args ...any) error { return New(Protocol, format, args...) }
