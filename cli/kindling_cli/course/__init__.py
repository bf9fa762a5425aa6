"""Courses: reading their folders, running their lessons and writing them into a site."""
