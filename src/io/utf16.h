/* UTF-16, which spreadsheets call "Unicode text" and PowerShell's > writes. */
#ifndef SLUICE_IO_UTF16_H
#define SLUICE_IO_UTF16_H

enum encoding { PLAIN_BYTES, UTF16_LITTLE, UTF16_BIG };

/* By a byte-order mark, or else by the zeros in two ASCII characters. */
enum encoding encoding_of(const char *start, int length);

/* A unit of two bytes becomes at most so many. */
enum { UTF8_BYTES_A_UNIT = 3 };

/*
 * Write `bytes` of UTF-16 as UTF-8, and return how many that took. Surrogates, which no number
 * holds, and an odd last byte become the replacement character.
 */
int utf16_convert(enum encoding encoding, const unsigned char *from, int bytes, char *to);

#endif
