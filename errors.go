package ebb

import (
	"errors"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var (
	// ErrClosed is returned by a statement, or for a page of rows, that begins after Close.
	ErrClosed = errors.New("ebb: the database is closed")
	// ErrNoRows is returned by Row.Scan when the query found nothing.
	ErrNoRows = errors.New("ebb: no rows")
)

// Error is a statement's refusal or failure, with the code and the message that a driver would get.
type Error struct {
	Code    Code
	Message string
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns what lies behind CodeServer, such as the error of a full disk.
func (e *Error) Unwrap() error { return e.cause }

// Code is an error code of Cassandra's native protocol.
type Code int32

// The codes that an Error can have.
const (
	CodeServer        = Code(cqlerr.Server)        // a fault of the disk, or of Ebb
	CodeTruncate      = Code(cqlerr.Truncate)      // TRUNCATE failed
	CodeReadFailure   = Code(cqlerr.ReadFailure)   // too many tombstones, under Options.LikeCassandra
	CodeFunction      = Code(cqlerr.Function)      // a function failed, as in a division by zero
	CodeSyntax        = Code(cqlerr.Syntax)        // the text is not CQL
	CodeUnauthorized  = Code(cqlerr.Unauthorized)  // a system keyspace cannot be changed
	CodeInvalid       = Code(cqlerr.Invalid)       // the statement or one of its values is refused
	CodeConfig        = Code(cqlerr.Config)        // an option of a keyspace, table or index is refused
	CodeAlreadyExists = Code(cqlerr.AlreadyExists) // the keyspace or table exists
)

func invalid(message string) error { return &Error{Code: CodeInvalid, Message: message} }

// statementError makes an *Error of what the server returned.
func statementError(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*cqlerr.Error](err); ok {
		return &Error{Code: Code(e.Code), Message: e.Message}
	}
	return &Error{Code: CodeServer, Message: err.Error(), cause: err}
}
