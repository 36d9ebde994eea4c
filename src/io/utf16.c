#include "io/utf16.h"

#include <stdbool.h>
#include <string.h>

enum { FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff, REPLACEMENT = 0xfffd };

static bool is_ascii(char c)
{
    return c == '\t' || c == '\n' || c == '\r' || (c >= ' ' && c <= '~');
}

enum encoding encoding_of(const char *start, int length)
{
    if (length >= 2 && !memcmp(start, "\xff\xfe", 2))
        return UTF16_LITTLE;
    if (length >= 2 && !memcmp(start, "\xfe\xff", 2))
        return UTF16_BIG;
    if (length >= 4 && is_ascii(start[0]) && !start[1] && is_ascii(start[2]) && !start[3])
        return UTF16_LITTLE;
    if (length >= 4 && !start[0] && is_ascii(start[1]) && !start[2] && is_ascii(start[3]))
        return UTF16_BIG;
    return PLAIN_BYTES;
}

int utf16_convert(enum encoding encoding, const unsigned char *from, int bytes, char *to)
{
    const int high = encoding == UTF16_LITTLE;
    int length = 0;
    for (int k = 0; k < bytes; k += 2) {
        int code = k + 1 < bytes ? from[k + high] << 8 | from[k + 1 - high] : REPLACEMENT;
        if (code < 0x80) {
            to[length++] = (char)code;
            continue;
        }
        if (code >= FIRST_SURROGATE && code <= LAST_SURROGATE)
            code = REPLACEMENT;
        if (code < 0x800) {
            to[length++] = (char)(0xc0 | code >> 6);
        } else {
            to[length++] = (char)(0xe0 | code >> 12);
            to[length++] = (char)(0x80 | (code >> 6 & 0x3f));
        }
        to[length++] = (char)(0x80 | (code & 0x3f));
    }
    return length;
}
