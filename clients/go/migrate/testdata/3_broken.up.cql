ALTER TABLE missing ADD note text;
