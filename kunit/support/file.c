// SPDX-License-Identifier: GPL-2.0
/*
 * Reading and writing files from a test. A test's thread has no user memory,
 * which debugfs insists on, and need not see any mount. So both are borrowed
 * from the process that loads this module.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/kthread.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "support.h"

#define USER_SIZE	SZ_16K

static struct path root;
static struct mm_struct *mm;
static char __user *user;

static struct {
	char path[64];
	struct file *file;
} kept[16];

int borrow_process(void)
{
	unsigned long address = vm_mmap(NULL, 0, USER_SIZE, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0);

	if (IS_ERR_VALUE(address))
		return address;
	user = (char __user *)address;
	mm = get_task_mm(current);
	get_fs_root(current->fs, &root);
	return 0;
}

void return_process(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept) && kept[i].file; i++)
		__fput_sync(kept[i].file);
	path_put(&root);
	mmput(mm);
}

/* fput() would leave the release to a worker, at some later time. */
KUNIT_DEFINE_ACTION_WRAPPER(put_file, __fput_sync, struct file *);

struct file *open_file(struct kunit *test, const char *path, int flags)
{
	struct file *file = file_open_root(&root, path, flags, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, file, "cannot open %s", path);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_file, file), 0);
	return file;
}

void close_file(struct kunit *test, struct file *file)
{
	kunit_release_action(test, put_file, file);
}

static ssize_t read_as_user(struct file *file, char *text, size_t size)
{
	ssize_t got;

	kthread_use_mm(mm);
	got = file->f_op->read(file, user, min_t(size_t, size, USER_SIZE), &file->f_pos);
	if (got > 0 && copy_from_user(text, user, got))
		got = -EFAULT;
	kthread_unuse_mm(mm);
	return got;
}

static ssize_t write_as_user(struct file *file, const char *text, size_t size)
{
	ssize_t put = -EFAULT;

	kthread_use_mm(mm);
	if (size <= USER_SIZE && !copy_to_user(user, text, size))
		put = file->f_op->write(file, user, size, &file->f_pos);
	kthread_unuse_mm(mm);
	return put;
}

size_t read_some(struct kunit *test, struct file *file, char *text, size_t size)
{
	ssize_t got = file->f_op->read ? read_as_user(file, text, size) :
					 kernel_read(file, text, size, &file->f_pos);

	KUNIT_ASSERT_GE_MSG(test, got, 0, "cannot read %pD", file);
	return got;
}

static char *read_whole(struct kunit *test, struct file *file)
{
	static char text[MAX_FILE_SIZE];
	size_t size = 0, got;

	file->f_pos = 0;
	while ((got = read_some(test, file, text + size, sizeof(text) - size)))
		size += got;
	KUNIT_ASSERT_LT(test, size, sizeof(text));
	text[size] = '\0';
	return text;
}

/* Keeps the file open for the next call. The text lasts until any file is read. */
char *reread_file(struct kunit *test, const char *path)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(kept) && kept[i].file && strcmp(kept[i].path, path))
		i++;
	KUNIT_ASSERT_LT(test, i, ARRAY_SIZE(kept));
	if (!kept[i].file) {
		kept[i].file = get_file(open_file(test, path, O_RDONLY));
		strscpy(kept[i].path, path, sizeof(kept[i].path));
	}
	return read_whole(test, kept[i].file);
}

/* The text lasts as long as the test. */
char *read_file(struct kunit *test, const char *path)
{
	struct file *file = open_file(test, path, O_RDONLY);
	const char *text = read_whole(test, file);

	close_file(test, file);
	return copy_text(test, text);
}

int try_write_file(struct kunit *test, const char *path, const char *text)
{
	struct file *file = open_file(test, path, O_WRONLY);
	ssize_t put = file->f_op->write ? write_as_user(file, text, strlen(text)) :
					  kernel_write(file, text, strlen(text), &file->f_pos);

	close_file(test, file);
	return min_t(ssize_t, put, 0);
}

void write_file(struct kunit *test, const char *path, const char *text)
{
	int err = try_write_file(test, path, text);

	KUNIT_ASSERT_EQ_MSG(test, err, 0, "cannot write '%s' to %s", text, path);
}

struct setting {
	struct kunit *test;
	const char *path, *text;
};

static void restore(void *data)
{
	struct setting *old = data;

	write_file(old->test, old->path, old->text);
}

/* Changes a setting until the test ends. */
void override_file(struct kunit *test, const char *path, const char *text)
{
	struct setting *old = zeroed(test, 1, sizeof(*old));

	*old = (struct setting){ test, path, read_file(test, path) };
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, restore, old), 0);
	write_file(test, path, text);
}

/* Whether an object can be copied out and in again. A hardened kernel may oops instead. */
bool survives_user_space(void *obj, size_t size)
{
	unsigned long left;

	memset(obj, 0x5c, size);
	kthread_use_mm(mm);
	left = copy_to_user(user, obj, size);
	memset(obj, 0, size);
	left += copy_from_user(obj, user, size);
	kthread_unuse_mm(mm);
	return !left && is_filled(obj, 0x5c, size);
}
