// SPDX-License-Identifier: GPL-2.0
/*
 * The slab allocator's boot options: those that make its slabs smaller, and which caches
 * slab_debug= asks it to check. The kernel shares neither its answers nor its command line with
 * modules, so this reads the line from procfs.
 *
 *	slab_debug=CHECKS,NAME,PREFIX*;CHECKS
 *
 * The first group that names a cache decides for it. A group with no names is for all the others.
 */
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>

#include "slab.h"

/* Longer than any architecture's command line, with room for a boot configuration's options. */
#define LINE_BYTES	SZ_64K

static bool checks_others = IS_ENABLED(CONFIG_SLUB_DEBUG_ON);

/* The last value of the option that names any caches, or NULL. */
static char *named_groups;

/* Whether the letters at the start of a group ask for a check that finds mistakes. */
static bool options_ask_for_checks(const char *group)
{
	bool asked = *group == ',';

	for (; *group && *group != ',' && *group != ';'; group++) {
		if (*group == '-')
			asked = false;
		else if (strchr("fzpu", tolower(*group)))
			asked = true;
	}
	return asked;
}

static const char *options_next_group(const char *group)
{
	group += strcspn(group, ";");
	return group + strspn(group, ";");
}

static bool options_group_names(const char *group, const char *name)
{
	for (group += strcspn(group, ",;"); *group == ','; group += strcspn(group, ",;")) {
		size_t length = strcspn(++group, "*,;");

		if (!strncmp(name, group, length) && (group[length] == '*' || !name[length]))
			return true;
	}
	return false;
}

/* Whether the option asks for checks of a cache that goes by either name. */
bool sgipool_slab_debug_covers(const char *name, const char *alias)
{
	for (const char *group = named_groups; group && *group; group = options_next_group(group))
		if (options_group_names(group, name) || options_group_names(group, alias))
			return options_ask_for_checks(group);
	return checks_others;
}

bool sgipool_slab_debug_covers_others(void)
{
	return checks_others;
}

static int options_take(const char *value)
{
	if (!value || !*value) {
		checks_others = true;
		return 0;
	}
	for (const char *group = value; *group; group = options_next_group(group))
		if (*group != ';' && group[strcspn(group, ",;")] != ',')
			checks_others = options_ask_for_checks(group);
	if (!strchr(value, ','))
		return 0;
	kfree(named_groups);
	named_groups = kstrdup(value, GFP_KERNEL);
	if (!named_groups)
		return -ENOMEM;
	return 0;
}

static int options_parse(char *line)
{
	char *name, *value;
	int err = 0;

	/* What follows "--" is for init. */
	for (line = strim(line); *line && !err;) {
		line = next_arg(line, &name, &value);
		strreplace(name, '-', '_');
		if (!strcmp(name, "__"))
			break;
		if (!strstarts(name, "slab_") && !strstarts(name, "slub_"))
			continue;
		name += strlen("slab_");
		if (IS_ENABLED(CONFIG_SLUB_DEBUG) && !strcmp(name, "debug"))
			err = options_take(value);
		else if (!strcmp(name, "max_order"))
			get_option(&value, &sgipool_slab_max_order);
		else if (!strcmp(name, "min_objects"))
			get_option(&value, &sgipool_slab_min_objects);
	}
	return err;
}

/* A mount of our own works wherever the loader's /proc is, or is not. */
static ssize_t options_read_line(char *line)
{
	struct file_system_type *type = get_fs_type("proc");
	struct vfsmount *proc;
	struct file *file;
	ssize_t length;
	loff_t pos = 0;

	if (!type)
		return 0;
	proc = kern_mount(type);
	if (IS_ERR(proc))
		return PTR_ERR(proc);
	file = file_open_root_mnt(proc, "cmdline", O_RDONLY, 0);
	if (IS_ERR(file)) {
		length = PTR_ERR(file);
	} else {
		length = kernel_read(file, line, LINE_BYTES - 1, &pos);
		fput(file);
	}
	kern_unmount(proc);
	return length;
}

/* Fails only for lack of memory. */
int sgipool_slab_options_start(void)
{
	ssize_t result;
	char *line;

	line = kvzalloc(LINE_BYTES, GFP_KERNEL);
	if (!line)
		return -ENOMEM;
	result = options_read_line(line);
	if (result >= 0)
		result = options_parse(line);
	kvfree(line);
	if (result == -ENOMEM)
		return -ENOMEM;
	if (result)
		pr_warn("sgipool: cannot read the command line, and so ignores its slab options: %pe\n",
			ERR_PTR(result));
	return 0;
}

void sgipool_slab_options_stop(void)
{
	kfree(named_groups);
}
