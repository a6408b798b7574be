"""Getting todos to chats on office and on other machines."""
