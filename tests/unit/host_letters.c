/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/host_letters.h"

bool gl_each_letter(const char *list, bool (*each)(const char *name, void *context), void *context)
{
    for (; *list; list++) {
        if (*list != ',' && !each((char[]){*list, '\0'}, context))
            return false;
    }
    return true;
}
