# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Modules other than the subject, and the subject without its file.

echo "== The key code frees dns_resolver's payloads"
advise 3 --check KMALLOC --file /modules/dns_resolver.ko dns_resolver -- add_key
says '^ dns_resolver_preparse\+.*: 1 freed by other code, called from (key_|user_destroy)'
says 'it imports user_destroy\(\)'

echo "== Without the module's file there are counts, and no more"
cd /tmp || exit
advise 4 --check ALL_CACHES advise_subject -- load 'plain 10' 'mempool 5'
says '^advise_subject: 15 allocations'
says 'no object was followed, because .*--file'

echo '== A busy load is worth it, and loses nothing'
advise 0 --check header -f /advise-subject.ko advise_subject -- load 'plain 100000'
says 'freed all 100,000 objects'
